"""Shards in the formats that trainers read."""
