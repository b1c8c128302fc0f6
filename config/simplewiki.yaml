# yaml-language-server: $schema=schema.json
# Simple English Wikipedia to Megatron shards: a first real run, from a download of about 350 MB.
#
#   uv run snakemake --cores 2 --configfile config/simplewiki.yaml

output_dir: results/simplewiki

sources:
  simplewiki:
    format: wikipedia
    wiki: simplewiki      # any Wikimedia database: enwiki, trwiki, zh_yuewiki
    date: latest          # the newest finished dump; report.json gives its date, to put here for a repeatable run
    language: en
    # network: {contact: you@example.org}    # Wikimedia asks robots for a way to reach their operator

shards: {count: 4, valid: 0.005, test: 0.005, split_by: text}

tokenizer: {train: bpe, vocab_size: 32000}

outputs:
  megatron: {}
  jsonl: {}               # the same documents as text, to look at
