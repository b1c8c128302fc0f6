"""Nanotron's token files."""
