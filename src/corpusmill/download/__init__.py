"""Fetching remote files into a cache that outlives failed jobs."""
