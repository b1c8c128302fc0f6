# Step 7 of 8, the outputs: plain text.


# Write one shard with a sentence per line, as `train_00000.txt` or, for NVIDIA, `corpus_training_0.txt`.
use rule run_script as text with:
    input:
        shard=mill.needs("text", rules.shard),
        marker=mill.rerun_if_stale("text"),
    output:
        mill.results / f"text/{mill.options('text').prefix}{{name,{SPELT_SHARD}}}.txt",
    log:
        mill.logs / "text/{name}.log",
    threads: 1
    resources:
        mem_mb=mill.memory("text"),
        runtime=mill.minutes("text"),


# Write one source's kept documents, one per line, in reading order.
use rule run_script as join_source with:
    input:
        parts=mill.each(rules.clean),
        index=rules.concatenate.output,
        verdicts=mill.work / "dedup/{source}.verdicts",
        marker=mill.rerun_if_stale("join_source"),
    output:
        mill.results / "text/joined/sources/{source}.txt",
    log:
        mill.logs / "join_source/{source}.log",
    threads: 1
    resources:
        mem_mb=mill.memory("join_source"),
        runtime=mill.minutes("join_source"),


# Join the sources' files, in the order of the config.
use rule run_script as join_corpus with:
    input:
        sources=expand(rules.join_source.output, source=mill.config.sources),
        marker=mill.rerun_if_stale("join_corpus"),
    output:
        mill.results / "text/joined/corpus.txt",
    log:
        mill.logs / "join_corpus.log",
    threads: 1
    resources:
        mem_mb=mill.memory("join_corpus"),
        runtime=mill.minutes("join_corpus"),
