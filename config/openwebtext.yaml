# yaml-language-server: $schema=schema.json
# OpenWebText to Megatron shards with GPT-2's tokenizer, cleaned as Megatron-LM's tools/openwebtext did it.
# The download is about 24 GB.
#
#   uv run snakemake --cores all --configfile config/openwebtext.yaml

output_dir: results/openwebtext

sources:
  openwebtext:
    format: parquet
    hub:
      dataset: Skylion007/openwebtext
      revision: main                  # report.json gives the commit, to put here for a repeatable run
      files: plain_text/*.parquet     # for a trial: plain_text/train-00000-*.parquet
    language: en

clean: {preset: megatron}

dedup: {method: near}

shards: {count: 64, valid: 0.005, test: 0.005, split_by: text}

tokenizer: {load: openai-community/gpt2}

outputs:
  megatron: {}
