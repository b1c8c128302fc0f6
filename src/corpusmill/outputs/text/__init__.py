"""Plain text: shards with a sentence per line, and the corpus with a document per line."""
