# Step 5 of 8, a mix: the tokenizer, trained or loaded, and then tried on held-out text. Next: shuffle.smk.


# Draw the text to train on from the kept training documents.
use rule run_script as sample with:
    input:
        parts=mill.each(rules.clean),
        indexes=rules.cleaned.input,
        verdicts=rules.dedup.output,
        marker=mill.rerun_if_stale("sample"),
    output:
        mill.work / "sample.parquet",
    log:
        mill.logs / "sample.log",
    threads: 1
    resources:
        mem_mb=mill.memory("sample"),
        runtime=mill.minutes("sample"),


if mill.config.loads_tokenizer:

    # Load the tokenizer from files, the Hugging Face Hub or the folder that this one extends.
    use rule run_script as load_tokenizer with:
        input:
            files=mill.user_files("load_tokenizer"),
            marker=mill.rerun_if_stale("load_tokenizer"),
        output:
            mill.results / "tokenizer/tokenizer.json",
            mill.results / "tokenizer/tokenizer_config.json",
            mill.work / "tokenizer/encoder.json",
        log:
            mill.logs / "load_tokenizer.log",
        localrule: True
        threads: 1
        resources:
            mem_mb=mill.memory("load_tokenizer"),
            runtime=mill.minutes("load_tokenizer"),

else:

    # Train the tokenizer on the sample.
    use rule run_script as train_tokenizer with:
        input:
            sample=rules.sample.output,
            marker=mill.rerun_if_stale("train_tokenizer"),
        output:
            mill.results / "tokenizer/tokenizer.json",
            mill.results / "tokenizer/tokenizer_config.json",
            mill.work / "tokenizer/encoder.json",
        log:
            mill.logs / "train_tokenizer.log",
        threads: 1
        resources:
            mem_mb=mill.memory("train_tokenizer"),
            runtime=mill.minutes("train_tokenizer"),


rule tokenizer:
    """Target: the tokenizer, without any shard."""
    input:
        mill.results / "tokenizer/tokenizer.json",


rule tokenizer_file:
    """Stand for a file that only some tokenizers have, so that other rules can depend on it."""
    input:
        rules.tokenizer.input,
    output:
        mill.results / "tokenizer/{name,vocab.txt|vocab.json|merges.txt|tokenizer.model}",
    params:
        mill.written_by("load_tokenizer" if mill.config.loads_tokenizer else "train_tokenizer"),


# Try the tokenizer on each source's held-out text, and stop the run if it does not know the text.
use rule run_script as measure_tokenizer with:
    input:
        tokenizer=rules.tokenizer.input,
        parts=mill.each(rules.clean),
        indexes=rules.cleaned.input,
        verdicts=rules.dedup.output,
        marker=mill.rerun_if_stale("measure_tokenizer"),
    output:
        mill.work / "measure_tokenizer.json",
    log:
        mill.logs / "measure_tokenizer.log",
    threads: 1
    resources:
        mem_mb=mill.memory("measure_tokenizer"),
        runtime=mill.minutes("measure_tokenizer"),
