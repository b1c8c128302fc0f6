"""`corpus_dir`: the results of the corpus's jobs, shared between output folders."""
