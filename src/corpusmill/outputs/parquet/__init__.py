"""The documents in Parquet, which `datasets` opens through their card."""
