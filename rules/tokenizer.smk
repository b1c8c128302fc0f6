# Step 6 of 8, a mix: the tokenizer, trained or loaded, and then tried on held-out text. Next: outputs_*.smk.
from corpusmill.config.shards import HeldOutSettings
from corpusmill.stages.tokenizer import POSSIBLE_FILES


rule sample:
    """Draw the text to train on from the kept training documents."""
    input:
        parts=mill.each_part(mill.corpus / "clean/{source}/{part}.parquet"),
        indexes=expand(mill.corpus / "concatenate/{source}.index", source=mill.config.sources),
        verdicts=expand(mill.work / "dedup/{source}.verdicts", source=mill.config.sources),
        marker=mill.rerun_if_stale("sample"),
    output:
        mill.work / "sample.parquet",
    log:
        mill.logs / "sample.log",
    conda:
        mill.environment
    threads: 1
    resources:
        mem_mb=mill.memory("sample"),
        runtime=mill.minutes("sample"),
    params:
        settings=mill.settings("tokenizer", "seed", "shards.valid", "shards.test", "shards.split_by"),
        source_settings=mill.source_settings("epochs", "weight", *HeldOutSettings.model_fields),
        command=mill.command("sample"),
    shell:
        mill.shell


if mill.config.loads_tokenizer:

    rule load_tokenizer:
        """Load the tokenizer from files, the Hugging Face Hub or the folder that this one extends."""
        input:
            files=mill.user_files("load_tokenizer"),
            marker=mill.rerun_if_stale("load_tokenizer"),
        output:
            [mill.results / "tokenizer" / name for name in mill.tokenizer_files],
            mill.work / "tokenizer/encoder.json",
        log:
            mill.logs / "load_tokenizer.log",
        localrule: True
        conda:
            mill.environment
        threads: 1
        resources:
            mem_mb=mill.memory("load_tokenizer"),
            runtime=mill.minutes("load_tokenizer"),
        params:
            settings=mill.settings("tokenizer", "extends"),
            source_settings=mill.source_settings("language"),
            command=mill.command("load_tokenizer"),
        shell:
            mill.shell

else:

    rule train_tokenizer:
        """Train the tokenizer on the sample."""
        input:
            sample=mill.work / "sample.parquet",
            marker=mill.rerun_if_stale("train_tokenizer"),
        output:
            [mill.results / "tokenizer" / name for name in mill.tokenizer_files],
            mill.work / "tokenizer/encoder.json",
        log:
            mill.logs / "train_tokenizer.log",
        conda:
            mill.environment
        threads: 1
        resources:
            mem_mb=mill.memory("train_tokenizer"),
            runtime=mill.minutes("train_tokenizer"),
        params:
            settings=mill.settings("tokenizer"),
            source_settings=mill.source_settings("language"),
            command=mill.command("train_tokenizer"),
        shell:
            mill.shell


rule tokenizer_file:
    """Stand for a file that the rule above writes only for some tokenizers, so that other rules can depend on it."""
    input:
        mill.results / "tokenizer/tokenizer.json",
    output:
        mill.results / "tokenizer/{name}",
    wildcard_constraints:
        name="|".join(sorted(set(POSSIBLE_FILES) - set(mill.tokenizer_files))),
    params:
        mill.written_by("load_tokenizer" if mill.config.loads_tokenizer else "train_tokenizer"),


rule measure_tokenizer:
    """Try the tokenizer on each source's held-out text, and stop the run if it does not know the text."""
    input:
        tokenizer=mill.results / "tokenizer/tokenizer.json",
        parts=mill.each_part(mill.corpus / "clean/{source}/{part}.parquet"),
        indexes=expand(mill.corpus / "concatenate/{source}.index", source=mill.config.sources),
        verdicts=expand(mill.work / "dedup/{source}.verdicts", source=mill.config.sources),
        marker=mill.rerun_if_stale("measure_tokenizer"),
    output:
        mill.work / "measure_tokenizer.json",
    log:
        mill.logs / "measure_tokenizer.log",
    conda:
        mill.environment
    threads: 1
    resources:
        mem_mb=mill.memory("measure_tokenizer"),
        runtime=mill.minutes("measure_tokenizer"),
    params:
        settings=mill.settings("tokenizer.max_unknown_rate", "seed", "shards.valid", "shards.test", "shards.split_by"),
        source_settings=mill.source_settings(*HeldOutSettings.model_fields),
        command=mill.command("measure_tokenizer"),
    shell:
        mill.shell


rule count_tokens:
    """Count the tokens of as many of one source's documents as it takes to meet `mix.budget_tokens`."""
    input:
        tokenizer=mill.results / "tokenizer/tokenizer.json",
        fit=mill.work / "measure_tokenizer.json",
        parts=mill.each_part(mill.corpus / "clean/{source}/{part}.parquet"),
        judged=mill.corpus / "concatenate/{source}.index",
        verdicts=mill.work / "dedup/{source}.verdicts",
        marker=mill.rerun_if_stale("count_tokens"),
    output:
        mill.work / "count_tokens/{source}.counts",
    log:
        mill.logs / "count_tokens/{source}.log",
    conda:
        mill.environment
    threads: 1
    resources:
        mem_mb=mill.memory("count_tokens"),
        runtime=mill.minutes("count_tokens"),
    params:
        settings=mill.settings("seed", "shards.valid", "shards.test", "shards.split_by"),
        source_settings=mill.source_settings(*HeldOutSettings.model_fields),
        command=mill.command("count_tokens"),
    shell:
        mill.shell


rule tokenizer:
    """Target: the tokenizer, without any shard."""
    input:
        mill.results / "tokenizer/tokenizer.json",
