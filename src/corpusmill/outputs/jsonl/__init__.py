"""The documents as JSON lines."""
