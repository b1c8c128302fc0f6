# Step 7 of 8, the outputs: token files for nanoGPT, llm.c and Nanotron. Next: report.smk.
#
# A shard is encoded once: a job copies the tokens of its `donor`. Those are the same if made again, hence `ancient`.


rule nanogpt:
    """Tokenize one shard into its piece of nanoGPT's file."""
    input:
        shard=mill.work / "shard/{shard}.parquet",
        tokenizer=mill.results / "tokenizer/tokenizer.json",
        fit=mill.work / "measure_tokenizer.json",
        donor=ancient(mill.donor("nanogpt")),
        marker=mill.rerun_if_stale("nanogpt"),
    output:
        mill.work / "nanogpt/{shard}.bin",
    log:
        mill.logs / "nanogpt/{shard}.log",
    conda:
        mill.environment
    threads: 1
    resources:
        mem_mb=mill.memory("nanogpt"),
        runtime=mill.minutes("nanogpt"),
    params:
        settings=mill.settings("outputs.nanogpt"),
        command=mill.command("nanogpt"),
    shell:
        mill.shell


rule join_nanogpt:
    """Join one split's pieces into the single file that nanoGPT reads."""
    input:
        pieces=mill.needs("join_nanogpt", nanogpt=mill.work / "nanogpt/{shard}.bin"),
        marker=mill.rerun_if_stale("join_nanogpt"),
    output:
        mill.results / "nanogpt/{name}.bin",
    log:
        mill.logs / "join_nanogpt/{name}.log",
    wildcard_constraints:
        name="train|val|test",
    conda:
        mill.environment
    threads: 1
    resources:
        mem_mb=mill.memory("join_nanogpt"),
        runtime=mill.minutes("join_nanogpt"),
    params:
        command=mill.command("join_nanogpt"),
    shell:
        mill.shell


rule nanogpt_meta:
    """Tell nanoGPT the vocabulary's size in `meta.pkl`, unless it is GPT-2's, and list that file."""
    input:
        fit=mill.work / "measure_tokenizer.json",
        marker=mill.rerun_if_stale("nanogpt_meta"),
    output:
        mill.work / "nanogpt_meta/files.txt",
    log:
        mill.logs / "nanogpt_meta.log",
    localrule: True
    conda:
        mill.environment
    threads: 1
    resources:
        mem_mb=mill.memory("nanogpt_meta"),
        runtime=mill.minutes("nanogpt_meta"),
    params:
        command=mill.command("nanogpt_meta"),
    shell:
        mill.shell


rule nanogpt_meta_file:
    """Stand for the file that the rule above lists, so that other rules can depend on it."""
    input:
        mill.work / "nanogpt_meta/files.txt",
    output:
        mill.results / "nanogpt/meta.pkl",
    params:
        mill.written_by("nanogpt_meta"),


rule llmc:
    """Tokenize one shard into a file for llm.c, such as `corpus_train_000000.bin`."""
    input:
        shard=mill.shard_of("llmc", mill.work / "shard/{shard}.parquet"),
        tokenizer=mill.results / "tokenizer/tokenizer.json",
        fit=mill.work / "measure_tokenizer.json",
        donor=ancient(mill.donor("llmc")),
        marker=mill.rerun_if_stale("llmc"),
    output:
        mill.results / f"llmc/{mill.options('llmc').dataset}_{{name}}.bin",
    log:
        mill.logs / "llmc/{name}.log",
    wildcard_constraints:
        name=mill.name_pattern("llmc"),
    conda:
        mill.environment
    threads: 1
    resources:
        mem_mb=mill.memory("llmc"),
        runtime=mill.minutes("llmc"),
    params:
        settings=mill.settings("outputs.llmc"),
        command=mill.command("llmc"),
    shell:
        mill.shell


rule nanotron:
    """Tokenize one shard into Nanotron's `.ds`, with its index and metadata."""
    input:
        shard=mill.work / "shard/{shard}.parquet",
        tokenizer=mill.results / "tokenizer/tokenizer.json",
        fit=mill.work / "measure_tokenizer.json",
        donor=ancient(mill.donor("nanotron")),
        marker=mill.rerun_if_stale("nanotron"),
    output:
        mill.results / "nanotron/{split}/{shard}.ds",
        mill.results / "nanotron/{split}/{shard}.ds.index",
        mill.results / "nanotron/{split}/{shard}.ds.metadata",
    log:
        mill.logs / "nanotron/{split}/{shard}.log",
    wildcard_constraints:
        split="train|valid|test",
    conda:
        mill.environment
    threads: 1
    resources:
        mem_mb=mill.memory("nanotron"),
        runtime=mill.minutes("nanotron"),
    params:
        settings=mill.settings("outputs.nanotron"),
        command=mill.command("nanotron"),
    shell:
        mill.shell
