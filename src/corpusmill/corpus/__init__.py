"""The corpus as the stages pass it on: records, parts, the index and shards."""
