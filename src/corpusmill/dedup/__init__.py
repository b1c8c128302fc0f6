"""Duplicates, near-duplicates and evaluation data across the whole corpus."""
