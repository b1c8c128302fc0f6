# Step 7 of 8, the outputs: text, which needs no tokenizer. Next: report.smk.


rule jsonl:
    """Write one shard's documents as JSON lines."""
    input:
        shard=mill.work / "shard/{shard}.parquet",
        marker=mill.rerun_if_stale("jsonl"),
    output:
        mill.results / "jsonl/{shard}.jsonl",
    log:
        mill.logs / "jsonl/{shard}.log",
    conda:
        mill.environment
    threads: 1
    resources:
        mem_mb=mill.memory("jsonl"),
        runtime=mill.minutes("jsonl"),
    params:
        settings=mill.settings("outputs.jsonl"),
        command=mill.command("jsonl"),
    shell:
        mill.shell


rule text:
    """Write one shard with a sentence per line, as `train_00000.txt` or, for NVIDIA, `corpus_training_0.txt`."""
    input:
        shard=mill.shard_of("text", mill.work / "shard/{shard}.parquet"),
        marker=mill.rerun_if_stale("text"),
    output:
        mill.results / f"text/{mill.options('text').prefix}{{name}}.txt",
    log:
        mill.logs / "text/{name}.log",
    wildcard_constraints:
        name=mill.name_pattern("text"),
    conda:
        mill.environment
    threads: 1
    resources:
        mem_mb=mill.memory("text"),
        runtime=mill.minutes("text"),
    params:
        settings=mill.settings("outputs.text"),
        command=mill.command("text"),
    shell:
        mill.shell


rule join_source:
    """Write one source's kept documents, one per line, in reading order."""
    input:
        parts=mill.each_part(mill.corpus / "clean/{source}/{part}.parquet"),
        judged=mill.corpus / "concatenate/{source}.index",
        verdicts=mill.work / "dedup/{source}.verdicts",
        marker=mill.rerun_if_stale("join_source"),
    output:
        mill.results / "text/joined/sources/{source}.txt",
    log:
        mill.logs / "join_source/{source}.log",
    conda:
        mill.environment
    threads: 1
    resources:
        mem_mb=mill.memory("join_source"),
        runtime=mill.minutes("join_source"),
    params:
        settings=mill.settings("outputs.text"),
        command=mill.command("join_source"),
    shell:
        mill.shell


rule join_corpus:
    """Join the sources' files, in the order of the config."""
    input:
        sources=expand(mill.results / "text/joined/sources/{source}.txt", source=mill.config.sources),
        marker=mill.rerun_if_stale("join_corpus"),
    output:
        mill.results / "text/joined/corpus.txt",
    log:
        mill.logs / "join_corpus.log",
    conda:
        mill.environment
    threads: 1
    resources:
        mem_mb=mill.memory("join_corpus"),
        runtime=mill.minutes("join_corpus"),
    params:
        command=mill.command("join_corpus"),
    shell:
        mill.shell


rule wikiextractor:
    """Write one split's documents in WikiExtractor's layout, from `AA/wiki_00` on."""
    input:
        shards=mill.needs("wikiextractor", shard=mill.work / "shard/{shard}.parquet"),
        marker=mill.rerun_if_stale("wikiextractor"),
    output:
        mill.results / "wikiextractor/{split}/AA/wiki_00",
    log:
        mill.logs / "wikiextractor/{split}.log",
    wildcard_constraints:
        split="train|valid|test",
    conda:
        mill.environment
    threads: 1
    resources:
        mem_mb=mill.memory("wikiextractor"),
        runtime=mill.minutes("wikiextractor"),
    params:
        settings=mill.settings("outputs.wikiextractor"),
        source_settings=mill.source_settings("extractor"),
        command=mill.command("wikiextractor"),
    shell:
        mill.shell


rule wikiextractor_file:
    """Stand for one of the further files that the rule above writes, so that other rules can depend on it."""
    input:
        mill.results / "wikiextractor/{split}/AA/wiki_00",
    output:
        mill.results / "wikiextractor/{split}/{name}",
    wildcard_constraints:
        split="train|valid|test",
        name=r"(?!AA/wiki_00)[A-Z]+/wiki_\d\d",
    params:
        mill.written_by("wikiextractor"),
