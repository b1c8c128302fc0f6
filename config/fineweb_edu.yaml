# yaml-language-server: $schema=schema.json
# A Common Crawl crawl to Megatron shards, filtered as FineWeb-Edu is. Each of the `count` files is a download of 1 GB.
# The classifier needs an extra, and is slow without a GPU.
#
#   uv run --extra classifier snakemake --cores all --configfile config/fineweb_edu.yaml

output_dir: results/fineweb_edu

sources:
  crawl:
    format: warc
    commoncrawl: {crawl: CC-MAIN-2025-38, count: 10}
    extractor: trafilatura            # without this line, reading is ten times as fast and keeps more boilerplate
    language: en

clean:
  # url_blocklist: adult-domains.txt  # FineWeb also drops such sites, by a list that you have to supply
  gopher_repetition: true
  gopher_quality: true
  c4: {end_punctuation: false}
  fineweb: true
  mask: [email, ip]
  max_filtered: 1                     # most of a raw crawl is meant to go
  scores:
    edu:
      model: HuggingFaceFW/fineweb-edu-classifier
      revision: main                  # report.json gives the commit, to put here for a repeatable run
      gpus: 1                         # without a GPU it runs on the CPU; on SLURM, remove this or add a `partition`
  keep:
    edu: {min: 2.5}                   # what rounds to a grade of 3 or more, out of 5

dedup: {method: near, threshold: 0.75}

shards: {count: 16, valid: 0.005, test: 0.005, split_by: text}

tokenizer: {load: openai-community/gpt2}

outputs:
  megatron: {}
  parquet: {}                         # the text, with its URL and its score
