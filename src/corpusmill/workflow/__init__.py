"""What the Snakefile calls: the pieces of its rules, and the checks around a run.

Snakemake's objects are handed in; nothing here imports it.
"""
