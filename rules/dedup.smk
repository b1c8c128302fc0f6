# Step 4 of 8, a mix: the final verdicts, across all sources. Next: shuffle.smk, and beside it tokenizer.smk.
#
# Only `dedup.decontaminate` needs the first two rules, and only `dedup.method: near` the next three.

from corpusmill.stages.dedup import signing


rule eval_ngrams:
    """Index the n-grams of the evaluation files."""
    input:
        files=mill.user_files("eval_ngrams"),
        marker=mill.rerun_if_stale("eval_ngrams"),
    output:
        hashes=mill.work / "eval_ngrams/hashes.npy",
        files=mill.work / "eval_ngrams/files.npy",
        anchors=mill.work / "eval_ngrams/anchors.npy",
        firsts=mill.work / "eval_ngrams/items.npy",
        records=mill.work / "eval_ngrams/items.parquet",
    log:
        mill.logs / "eval_ngrams.log",
    conda:
        mill.environment
    threads: 1
    resources:
        mem_mb=mill.memory("eval_ngrams"),
        runtime=mill.minutes("eval_ngrams"),
    params:
        settings=mill.settings("dedup.decontaminate", "dedup.decontaminate_fields", "dedup.decontaminate_ngram"),
        command=mill.command("eval_ngrams"),
    shell:
        mill.shell


rule overlap:
    """List one part's documents that quote an evaluation item."""
    input:
        part=mill.corpus / "clean/{source}/{part}.parquet",
        tables=rules.eval_ngrams.output,
        marker=mill.rerun_if_stale("overlap"),
    output:
        mill.work / "overlap/{source}/{part}.hits",
    log:
        mill.logs / "overlap/{source}/{part}.log",
    conda:
        mill.environment
    threads: 1
    resources:
        mem_mb=mill.memory("overlap"),
        runtime=mill.minutes("overlap"),
    params:
        command=mill.command("overlap"),
    shell:
        mill.shell


rule minhash:
    """Write a MinHash signature for each document of one part."""
    input:
        part=mill.corpus / "clean/{source}/{part}.parquet",
        marker=mill.rerun_if_stale("minhash"),
    output:
        mill.work / "minhash/{source}/{part}.signatures",
    log:
        mill.logs / "minhash/{source}/{part}.log",
    conda:
        mill.environment
    threads: 1
    resources:
        mem_mb=mill.memory("minhash"),
        runtime=mill.minutes("minhash"),
    params:
        settings=mill.settings("dedup.ngram"),
        command=mill.command("minhash"),
    shell:
        mill.shell


rule minhash_earlier:
    """Write a MinHash signature for each document in one shard of a folder that this one extends."""
    input:
        marker=mill.rerun_if_stale("minhash_earlier"),
    output:
        mill.work / "minhash_earlier/{folder}/{piece}.signatures",
    log:
        mill.logs / "minhash_earlier/{folder}/{piece}.log",
    conda:
        mill.environment
    threads: 1
    resources:
        mem_mb=mill.memory("minhash_earlier"),
        runtime=mill.minutes("minhash_earlier"),
    params:
        settings=mill.settings("dedup.ngram", "extends"),
        command=mill.command("minhash_earlier"),
    shell:
        mill.shell


rule bands:
    """Find and verify the similar pairs that one group of MinHash bands brings together."""
    input:
        indexes=expand(mill.corpus / "concatenate/{source}.index", source=mill.config.sources),
        overlaps=mill.needs("bands", overlap=mill.work / "overlap/{source}/{part}.hits"),
        signatures=mill.outputs_of_jobs(signing),
        marker=mill.rerun_if_stale("bands"),
    output:
        mill.work / "bands/{group}.pairs",
    log:
        mill.logs / "bands/{group}.log",
    conda:
        mill.environment
    threads: 1
    resources:
        mem_mb=mill.memory("bands"),
        runtime=mill.minutes("bands"),
    params:
        settings=mill.settings("dedup.method", "dedup.threshold", "dedup.band_jobs"),
        source_settings=mill.source_settings("dedup"),
        command=mill.command("bands"),
    shell:
        mill.shell


rule dedup:
    """Drop evaluation data, and then all copies of a text but the earliest."""
    input:
        indexes=expand(mill.corpus / "concatenate/{source}.index", source=mill.config.sources),
        parts=mill.each_part(mill.corpus / "clean/{source}/{part}.parquet"),
        overlaps=mill.needs("dedup", overlap=mill.work / "overlap/{source}/{part}.hits"),
        signatures=mill.outputs_of_jobs(signing),
        pairs=mill.needs("dedup", bands=mill.work / "bands/{group}.pairs"),
        marker=mill.rerun_if_stale("dedup"),
    output:
        expand(mill.work / "dedup/{source}.verdicts", source=mill.config.sources),
    log:
        mill.logs / "dedup.log",
    conda:
        mill.environment
    threads: 1
    resources:
        mem_mb=mill.memory("dedup"),
        runtime=mill.minutes("dedup"),
    params:
        settings=mill.settings("dedup.method", "extends"),
        source_settings=mill.source_settings("dedup"),
        command=mill.command("dedup"),
    shell:
        mill.shell
