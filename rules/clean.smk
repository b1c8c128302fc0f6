# Step 3 of 8, the corpus: repaired and measured parts, and an index of verdicts for each source. Next: dedup.smk.
#
# This ends the corpus. Nothing up to here depends on a setting of the later steps.


rule hash_lines:
    """Hash the lines of one part's documents, for `clean.max_line_documents`."""
    input:
        part=mill.corpus / "extract/{source}/{part}.parquet",
        marker=mill.rerun_if_stale("hash_lines"),
    output:
        mill.corpus / "hash_lines/{source}/{part}.parquet",
    log:
        mill.logs / "hash_lines/{source}/{part}.log",
    conda:
        mill.environment
    threads: 1
    resources:
        mem_mb=mill.memory("hash_lines"),
        runtime=mill.minutes("hash_lines"),
    params:
        command=mill.command("hash_lines"),
    shell:
        mill.shell


rule common_lines:
    """List for each part of a source the lines that too many of its documents hold."""
    input:
        plan=mill.corpus / "plan/{source}/parts.txt",
        parts=mill.needs("common_lines", extract=mill.corpus / "extract/{source}/{part}.parquet"),
        hashes=mill.needs("common_lines", hash_lines=mill.corpus / "hash_lines/{source}/{part}.parquet"),
        marker=mill.rerun_if_stale("common_lines"),
    output:
        mill.corpus / "common_lines/{source}.hashes",
    log:
        mill.logs / "common_lines/{source}.log",
    conda:
        mill.environment
    threads: 1
    resources:
        mem_mb=mill.memory("common_lines"),
        runtime=mill.minutes("common_lines"),
    params:
        settings=mill.settings("clean.max_line_documents"),
        source_settings=mill.source_settings("clean"),
        command=mill.command("common_lines"),
    shell:
        mill.shell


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
        model=mill.needs("clean", fetch_model=mill.corpus / "fetch_model/{model}.txt"),
        lines=mill.needs("clean", common_lines=mill.corpus / "common_lines/{source}.hashes"),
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


rule fetch_model:
    """Fetch the model of a score or of `clean.language_model` from the Hugging Face Hub."""
    input:
        marker=mill.rerun_if_stale("fetch_model"),
    output:
        mill.corpus / "fetch_model/{model}.txt",
    log:
        mill.logs / "fetch_model/{model}.log",
    localrule: True
    conda:
        mill.environment
    threads: 1
    resources:
        mem_mb=mill.memory("fetch_model"),
        runtime=mill.minutes("fetch_model"),
    params:
        settings=mill.settings("clean.scores", "clean.language_model"),
        command=mill.command("fetch_model"),
    shell:
        mill.shell


rule score:
    """Give one score to the documents of one part that pass the filters."""
    input:
        part=mill.corpus / "clean/{source}/{part}.parquet",
        model=mill.needs("score", fetch_model=mill.corpus / "fetch_model/{model}.txt"),
        files=mill.user_files("score"),
        marker=mill.rerun_if_stale("score"),
    output:
        mill.corpus / "score/{source}/{part}/{score}.txt",
    log:
        mill.logs / "score/{source}/{part}/{score}.log",
    conda:
        mill.environment
    threads: mill.of_score("threads")
    resources:
        mem_mb=mill.memory("score"),
        runtime=mill.minutes("score"),
        gpu=mill.of_score("gpus", else_default="gpu"),
        slurm_partition=mill.of_score("partition", else_default="slurm_partition"),
    params:
        settings=mill.settings("clean"),
        source_settings=mill.source_settings("clean", "language", "language_filter"),
        command=mill.command("score"),
    shell:
        mill.shell


rule concatenate:
    """Apply the filters and `keep` to the measurements of a source's parts, and join them into one index without text."""
    input:
        plan=mill.corpus / "plan/{source}/parts.txt",
        parts=mill.needs("concatenate", clean=mill.corpus / "clean/{source}/{part}.parquet"),
        scores=mill.needs("concatenate", score=mill.corpus / "score/{source}/{part}/{score}.txt"),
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
