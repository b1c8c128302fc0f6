# Step 7 of 8, the outputs: llm.c's token files.


# Tokenize one shard into a file such as `corpus_train_000000.bin`.
use rule run_script as llmc with:
    input:
        shard=mill.needs("llmc", rules.shard),
        tokenizer=rules.tokenizer.input,
        fit=rules.measure_tokenizer.output,
        donor=ancient(mill.donor("llmc")),
        marker=mill.rerun_if_stale("llmc"),
    output:
        mill.results / f"llmc/{mill.options('llmc').dataset}_{{name,{SPELT_SHARD}}}.bin",
    log:
        mill.logs / "llmc/{name}.log",
    threads: 1
    resources:
        mem_mb=mill.memory("llmc"),
        runtime=mill.minutes("llmc"),
