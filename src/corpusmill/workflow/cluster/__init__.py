"""Running on SLURM: which jobs share a submission, and what becomes of them. docs/architecture.md has the outline."""
