"""Scores: computing them, storing them, and keeping documents by them."""
