# Step 4 of 8, a mix: the final verdicts, across all sources. Next: tokenizer.smk, and beside it shuffle.smk.
#
# Only `dedup.decontaminate` needs the first two rules, and only `dedup.method: near` the next three.


# Index the n-grams of the evaluation files.
use rule run_script as eval_ngrams with:
    input:
        files=mill.user_files("eval_ngrams"),
        marker=mill.rerun_if_stale("eval_ngrams"),
    output:
        expand(mill.work / "eval_ngrams/{table}.npy", table=["hashes", "files", "anchors", "items"]),
        mill.work / "eval_ngrams/items.parquet",
    log:
        mill.logs / "eval_ngrams.log",
    threads: 1
    resources:
        mem_mb=mill.memory("eval_ngrams"),
        runtime=mill.minutes("eval_ngrams"),


# List one part's documents that quote an evaluation item.
use rule run_script as overlap with:
    input:
        part=rules.clean.output.table,
        tables=rules.eval_ngrams.output,
        marker=mill.rerun_if_stale("overlap"),
    output:
        mill.work / "overlap/{source}/{part}.hits",
    log:
        mill.logs / "overlap/{source}/{part}.log",
    threads: 1
    resources:
        mem_mb=mill.memory("overlap"),
        runtime=mill.minutes("overlap"),


# Write a MinHash signature for each document of one part.
use rule run_script as minhash with:
    input:
        part=rules.clean.output.table,
        marker=mill.rerun_if_stale("minhash"),
    output:
        mill.work / "minhash/{source}/{part}.signatures",
    log:
        mill.logs / "minhash/{source}/{part}.log",
    threads: 1
    resources:
        mem_mb=mill.memory("minhash"),
        runtime=mill.minutes("minhash"),


# Write a MinHash signature for each document in one shard of a folder that this one extends.
use rule run_script as minhash_earlier with:
    input:
        marker=mill.rerun_if_stale("minhash_earlier"),
    output:
        mill.work / "minhash_earlier/{folder}/{piece}.signatures",
    log:
        mill.logs / "minhash_earlier/{folder}/{piece}.log",
    threads: 1
    resources:
        mem_mb=mill.memory("minhash_earlier"),
        runtime=mill.minutes("minhash_earlier"),


# Find and verify the similar pairs that one group of MinHash bands brings together.
use rule run_script as bands with:
    input:
        indexes=rules.cleaned.input,
        overlaps=mill.each(rules.overlap),
        signatures=mill.each(rules.minhash),
        earlier=mill.each(rules.minhash_earlier),
        marker=mill.rerun_if_stale("bands"),
    output:
        mill.work / "bands/{group}.pairs",
    log:
        mill.logs / "bands/{group}.log",
    threads: 1
    resources:
        mem_mb=mill.memory("bands"),
        runtime=mill.minutes("bands"),


# Drop evaluation data, and then all copies of a text but the earliest.
use rule run_script as dedup with:
    input:
        indexes=rules.cleaned.input,
        parts=mill.each(rules.clean),
        overlaps=mill.each(rules.overlap),
        signatures=mill.each(rules.minhash),
        earlier=mill.each(rules.minhash_earlier),
        pairs=mill.each(rules.bands),
        marker=mill.rerun_if_stale("dedup"),
    output:
        expand(mill.work / "dedup/{source}.verdicts", source=mill.config.sources),
    log:
        mill.logs / "dedup.log",
    threads: 1
    resources:
        mem_mb=mill.memory("dedup"),
        runtime=mill.minutes("dedup"),
