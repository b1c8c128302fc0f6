# yaml-language-server: $schema=schema.json
# English Wikipedia and Project Gutenberg to BERT's pretraining examples, for both of its phases.
# The download is over 20 GB. The books stand in for BookCorpus, which is no longer distributed.
#
#   uv run snakemake --cores 16 --configfile config/bert_wiki_books.yaml

output_dir: results/bert_wiki_books

sources:
  wiki:
    format: wikipedia
    wiki: enwiki
    date: latest          # report.json gives the dump's date, to put here for a repeatable run
    language: en
  books:
    format: gutenberg
    gutenberg: {count: 10000}
    min_success: 0.95     # a few books in the catalog have no plain text
    language: en

dedup: {method: near}     # Gutenberg has several editions of many books

shards: {count: 256, valid: 0.0, test: 0.01, split_by: text}

# To make a vocabulary of your own: {train: wordpiece, vocab_size: 30522, lowercase: true}
tokenizer: {load: google-bert/bert-base-uncased}

outputs:
  bert:
    max_seq_length: [128, 512]    # with room for 20 and 80 predictions
    dupe_factor: 5
    container: hdf5               # NVIDIA's PyTorch trainer; tfrecord for Google's, parquet for Hugging Face
    equal_shards: true            # ranks that each read a file of their own finish together
    dataset: books_wiki_en_corpus
