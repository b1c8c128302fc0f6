"""What several outputs share: pieces of their declarations, and readers and writers of tokens and examples."""
