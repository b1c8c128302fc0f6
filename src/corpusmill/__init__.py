"""Raw corpora to tokenized pretraining shards."""
