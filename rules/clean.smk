# Step 3 of 8, the corpus: repaired and measured parts, and an index of verdicts for each source. Next: dedup.smk.
#
# This ends the corpus. Nothing up to here depends on a setting of the later steps.
from corpusmill.clean.scores.stages import score_of


# Fetch GPT-2's tokenizer, for `clean.min_tokens`.
use rule run_script as fetch_gpt2 with:
    input:
        marker=mill.rerun_if_stale("fetch_gpt2"),
    output:
        mill.work / "fetch_gpt2/tokenizer.json",
    log:
        mill.logs / "fetch_gpt2.log",
    localrule: True
    threads: 1
    resources:
        mem_mb=mill.memory("fetch_gpt2"),
        runtime=mill.minutes("fetch_gpt2"),


# Fetch the model of a score or of `clean.language_model` from the Hugging Face Hub.
use rule run_script as fetch_model with:
    input:
        marker=mill.rerun_if_stale("fetch_model"),
    output:
        mill.work / "fetch_model/{model}.txt",
    log:
        mill.logs / "fetch_model/{model}.log",
    localrule: True
    threads: 1
    resources:
        mem_mb=mill.memory("fetch_model"),
        runtime=mill.minutes("fetch_model"),


# Hash the lines of one part's documents, for `clean.max_line_documents`.
use rule run_script as hash_lines with:
    input:
        part=rules.extract.output.table,
        marker=mill.rerun_if_stale("hash_lines"),
    output:
        mill.work / "hash_lines/{source}/{part}.parquet",
    log:
        mill.logs / "hash_lines/{source}/{part}.log",
    threads: 1
    resources:
        mem_mb=mill.memory("hash_lines"),
        runtime=mill.minutes("hash_lines"),


# List for each part of a source the lines that too many of its documents hold.
use rule run_script as common_lines with:
    input:
        plan=rules.plan.output,
        parts=mill.each(rules.extract),
        hashes=mill.each(rules.hash_lines),
        marker=mill.rerun_if_stale("common_lines"),
    output:
        mill.work / "common_lines/{source}.hashes",
    log:
        mill.logs / "common_lines/{source}.log",
    threads: 1
    resources:
        mem_mb=mill.memory("common_lines"),
        runtime=mill.minutes("common_lines"),


# Repair one part's text, then hash and measure it. Nothing is dropped yet.
use rule run_script as clean with:
    input:
        part=rules.extract.output.table,
        gpt2=mill.needs("clean", rules.fetch_gpt2),
        model=mill.needs("clean", rules.fetch_model),
        lines=mill.needs("clean", rules.common_lines),
        marker=mill.rerun_if_stale("clean"),
    output:
        table=mill.work / "clean/{source}/{part}.parquet",
        texts=mill.work / "clean/{source}/{part}.texts",
    log:
        mill.logs / "clean/{source}/{part}.log",
    threads: 1
    resources:
        mem_mb=mill.memory("clean"),
        runtime=mill.minutes("clean"),


rule score:
    """Give one score to the documents of one part that pass the filters."""
    input:
        part=rules.clean.output.table,
        model=mill.needs("score", rules.fetch_model),
        files=mill.user_files("score"),
        marker=mill.rerun_if_stale("score"),
    output:
        mill.work / "score/{source}/{part}/{score}.txt",
    log:
        mill.logs / "score/{source}/{part}/{score}.log",
    conda:
        mill.environment
    threads: mill.resource("score", lambda job: score_of(job).threads)
    resources:
        mem_mb=mill.memory("score"),
        runtime=mill.minutes("score"),
        gpu=mill.resource("score", lambda job: score_of(job).gpus, default="gpu"),
        slurm_partition=mill.resource("score", lambda job: score_of(job).partition, default="slurm_partition"),
    shell:
        mill.shell(reused_mb=33)


# Apply the filters and `keep` to the measurements of a source's parts, and join them into one index without text.
use rule run_script as concatenate with:
    input:
        plan=rules.plan.output,
        templates=mill.needs("concatenate", rules.templates),
        parts=mill.each(rules.clean),
        scores=mill.each(rules.score),
        blocklists=mill.user_files("concatenate"),
        marker=mill.rerun_if_stale("concatenate"),
    output:
        mill.work / "concatenate/{source}.index",
    log:
        mill.logs / "concatenate/{source}.log",
    threads: 1
    resources:
        mem_mb=mill.memory("concatenate"),
        runtime=mill.minutes("concatenate"),


rule cleaned:
    """Target: every source cleaned and filtered."""
    input:
        expand(rules.concatenate.output, source=mill.config.sources),
