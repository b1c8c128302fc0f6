# Step 7 of 8, the outputs: Megatron's datasets, under `outputs.megatron`. Next: report.smk.
#
# The suffix is `_text_document`, or `_text_sentence` with `split_sentences`.


rule tokenize:
    """Tokenize one shard into Megatron's `.bin` and `.idx`."""
    input:
        shard=mill.work / "shard/{shard}.parquet",
        tokenizer=mill.results / "tokenizer/tokenizer.json",
        fit=mill.work / "measure_tokenizer.json",
        marker=mill.rerun_if_stale("tokenize"),
    output:
        tokens=mill.results / f"megatron/{{shard}}{mill.options('megatron').suffix}.bin",
        offsets=mill.results / f"megatron/{{shard}}{mill.options('megatron').suffix}.idx",
    log:
        mill.logs / "tokenize/{shard}.log",
    conda:
        mill.environment
    threads: 1
    resources:
        mem_mb=mill.memory("tokenize"),
        runtime=mill.minutes("tokenize"),
    params:
        settings=mill.settings("outputs.megatron"),
        command=mill.command("tokenize"),
    shell:
        mill.shell


rule merge:
    """Join the datasets of one split."""
    input:
        tokens=mill.needs("merge", tokenize=rules.tokenize.output.tokens),
        offsets=mill.needs("merge", tokenize=rules.tokenize.output.offsets),
        marker=mill.rerun_if_stale("merge"),
    output:
        tokens=mill.results / f"megatron/{{split}}{mill.options('megatron').suffix}.bin",
        offsets=mill.results / f"megatron/{{split}}{mill.options('megatron').suffix}.idx",
    log:
        mill.logs / "merge/{split}.log",
    wildcard_constraints:
        split="train|valid|test",
    conda:
        mill.environment
    threads: 1
    resources:
        mem_mb=mill.memory("merge"),
        runtime=mill.minutes("merge"),
    params:
        settings=mill.settings("outputs.megatron"),
        command=mill.command("merge"),
    shell:
        mill.shell


rule data_args:
    """List the datasets and their weights for `--per-split-data-args-path`."""
    input:
        layout=mill.work / "layout.npz",
        shards=mill.needs("data_args", tokenize=rules.tokenize.output.offsets),
        merged=mill.needs("data_args", merge=rules.merge.output.offsets),
        marker=mill.rerun_if_stale("data_args"),
    output:
        mill.results / "megatron/data_args.json",
    log:
        mill.logs / "data_args.log",
    localrule: True
    conda:
        mill.environment
    threads: 1
    resources:
        mem_mb=mill.memory("data_args"),
        runtime=mill.minutes("data_args"),
    params:
        settings=mill.settings("output_dir", "outputs.megatron"),
        command=mill.command("data_args"),
    shell:
        mill.shell


rule label_sources:
    """Note the source of each of one shard's documents, and which of them are repeats."""
    input:
        shard=mill.work / "shard/{shard}.parquet",
        marker=mill.rerun_if_stale("label_sources"),
    output:
        mill.work / "label_sources/{shard}.labels",
    log:
        mill.logs / "label_sources/{shard}.log",
    conda:
        mill.environment
    threads: 1
    resources:
        mem_mb=mill.memory("label_sources"),
        runtime=mill.minutes("label_sources"),
    params:
        command=mill.command("label_sources"),
    shell:
        mill.shell


rule by_source:
    """Deal the tokens of one split out to a dataset for each source that it has, and list those."""
    input:
        labels=mill.needs("by_source", label_sources=rules.label_sources.output[0]),
        tokens=mill.needs("by_source", tokenize=rules.tokenize.output.tokens),
        offsets=mill.needs("by_source", tokenize=rules.tokenize.output.offsets),
        marker=mill.rerun_if_stale("by_source"),
    output:
        mill.work / "by_source/{split}.txt",
    log:
        mill.logs / "by_source/{split}.log",
    wildcard_constraints:
        split="train|valid|test",
    conda:
        mill.environment
    threads: 1
    resources:
        mem_mb=mill.memory("by_source"),
        runtime=mill.minutes("by_source"),
    params:
        settings=mill.settings("outputs.megatron"),
        command=mill.command("by_source"),
    shell:
        mill.shell


rule by_source_file:
    """Stand for one of the files that the rule above lists, so that other rules can depend on it."""
    input:
        mill.work / "by_source/{split}.txt",
    output:
        mill.results / "megatron/sources/{source}/{split}_text_{ending}",
    wildcard_constraints:
        split="train|valid|test",
        ending=r"(?:document|sentence)\.(?:bin|idx)",
    params:
        mill.written_by("by_source"),


rule source_args:
    """List the sources' datasets, with the weights that give the mix."""
    input:
        datasets=mill.needs("source_args", by_source=rules.by_source.output[0]),
        marker=mill.rerun_if_stale("source_args"),
    output:
        mill.results / "megatron/sources/data_args.json",
    log:
        mill.logs / "source_args.log",
    localrule: True
    conda:
        mill.environment
    threads: 1
    resources:
        mem_mb=mill.memory("source_args"),
        runtime=mill.minutes("source_args"),
    params:
        settings=mill.settings("output_dir", "outputs.megatron"),
        command=mill.command("source_args"),
    shell:
        mill.shell
