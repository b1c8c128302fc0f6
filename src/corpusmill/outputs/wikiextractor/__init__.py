"""The documents in WikiExtractor's layout."""
