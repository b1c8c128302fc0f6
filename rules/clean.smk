# Step 3 of 8, the corpus: repaired and measured parts, and an index of verdicts for each source. Next: dedup.smk.
#
# This ends the corpus. Nothing up to here depends on a setting of the later steps.


rule fetch_gpt2:
    """Fetch GPT-2's tokenizer, for `clean.min_tokens`."""
    input:
        marker=mill.rerun_if_stale("fetch_gpt2"),
    output:
        mill.corpus / "fetch_gpt2/tokenizer.json",
    log:
        mill.logs / "fetch_gpt2.log",
    localrule: True
    conda:
        mill.environment
    threads: 1
    resources:
        mem_mb=mill.memory("fetch_gpt2"),
        runtime=mill.minutes("fetch_gpt2"),
    params:
        command=mill.command("fetch_gpt2"),
    shell:
        mill.shell


rule clean:
    """Repair one part's text, then hash and measure it. Nothing is dropped yet."""
    input:
        part=mill.corpus / "extract/{source}/{part}.parquet",
        gpt2=mill.needs("clean", fetch_gpt2=mill.corpus / "fetch_gpt2/tokenizer.json"),
        marker=mill.rerun_if_stale("clean"),
    output:
        mill.corpus / "clean/{source}/{part}.parquet",
    log:
        mill.logs / "clean/{source}/{part}.log",
    conda:
        mill.environment
    threads: 1
    resources:
        mem_mb=mill.memory("clean"),
        runtime=mill.minutes("clean"),
    params:
        settings=mill.settings("clean"),
        source_settings=mill.source_settings("clean", "language_filter"),
        command=mill.command("clean"),
    shell:
        mill.shell


rule concatenate:
    """Apply the filters to the measurements of a source's parts, and join them into one index without text."""
    input:
        plan=mill.corpus / "plan/{source}/parts.txt",
        parts=mill.needs("concatenate", clean=mill.corpus / "clean/{source}/{part}.parquet"),
        blocklists=mill.user_files("concatenate"),
        marker=mill.rerun_if_stale("concatenate"),
    output:
        mill.corpus / "concatenate/{source}.index",
    log:
        mill.logs / "concatenate/{source}.log",
    conda:
        mill.environment
    threads: 1
    resources:
        mem_mb=mill.memory("concatenate"),
        runtime=mill.minutes("concatenate"),
    params:
        settings=mill.settings("clean"),
        source_settings=mill.source_settings("clean", "language", "language_filter", "max_bad_share"),
        command=mill.command("concatenate"),
    shell:
        mill.shell


rule cleaned:
    """Target: every source cleaned and filtered."""
    input:
        expand(mill.corpus / "concatenate/{source}.index", source=mill.config.sources),
