# yaml-language-server: $schema=schema.json
# The bundled example. Edit it, or run another file with: snakemake --cores N --configfile FILE
# docs/reference/settings.md lists every setting.

output_dir: results
seed: 0
memory_mb: 2000 # What one job may use.

sources: # Relative paths start at the working directory. Of two copies, the earlier source's is kept.
  wiki: {format: wikipedia, paths: [example/wiki/], language: en}
  books: {format: gutenberg, paths: [example/books/], language: en}
  web: {format: jsonl, paths: [example/web/], text_field: text, language: en}

clean: {preset: default} # default | megatron | code | none
dedup: {method: exact} # exact | near | none

# For a real corpus, take a shard for every 100 MB to 1 GB of text, and hold out about 0.005.
shards: {count: 2, valid: 0.2, test: 0.1, split_by: text}

# A real vocabulary has 32,000 entries or more. To use an existing one: {load: openai-community/gpt2}
tokenizer: {train: bpe, vocab_size: 600}

outputs: # docs/reference/outputs.md has the others, such as parquet, packed and bert.
  megatron: {}
  jsonl: {}
