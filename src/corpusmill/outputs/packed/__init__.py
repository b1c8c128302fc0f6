"""Rows of tokens of one length in Parquet, which `datasets` opens through their card."""
