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
    """List the datasets for `--per-split-data-args-path`."""
    input:
        layout=mill.work / "layout.npz",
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
