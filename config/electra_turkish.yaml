# yaml-language-server: $schema=schema.json
# Turkish Wikipedia to ELECTRA's pretraining examples, with a cased vocabulary of its own.
#
#   uv run snakemake --cores 4 --configfile config/electra_turkish.yaml
#
# report.html has the arguments for run_pretraining.py. When fine-tuning, add "do_lower_case": false to its hparams.

output_dir: results/electra_turkish

sources:
  wiki:
    format: wikipedia
    wiki: trwiki
    date: latest          # report.json gives the dump's date, to put here for a repeatable run
    language: tr
  # web: {format: jsonl, paths: [data/turkish/], language: tr}

dedup: {method: near}     # bots wrote thousands of almost equal articles on villages

shards: {count: 16, valid: 0.005, test: 0.0, split_by: text}

# Without its accents, Turkish loses the difference between kır and kir, or ön and on.
tokenizer: {train: wordpiece, vocab_size: 32000, lowercase: false, strip_accents: false}

outputs:
  electra: {max_seq_length: 512}    # 128 for the small model
