"""Running on SLURM: which jobs share a submission, and what becomes of them. The architecture page has the outline."""
