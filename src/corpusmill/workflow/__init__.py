"""What the Snakefile calls: the pieces of its rules, and the checks around a run."""
