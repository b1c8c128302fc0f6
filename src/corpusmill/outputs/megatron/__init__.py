"""Megatron's datasets, and the files that list them for the trainer."""
