# The example corpus as training data for a tiny GPT and a tiny BERT. train.py has the commands.

output_dir: results/train

sources:
  wiki: {format: wikipedia, paths: [example/wiki/], language: en}
  books: {format: gutenberg, paths: [example/books/], language: en}
  web: {format: jsonl, paths: [example/web/], language: en}

shards: {count: 2, valid: 0.1, test: 0.0}
tokenizer: {train: wordpiece, vocab_size: 500, lowercase: true}

outputs:
  megatron: {}
  bert: {max_seq_length: 64, dupe_factor: 20, container: parquet}
