# Step 1 of 8, the corpus: remote files into a cache. Next: reading.smk.
#
# Only the receipt is an output. Snakemake deletes a failed job's, and one dead link must not cost the other files.


rule download:
    """Fetch a source's remote files, and check each against its size or checksum."""
    input:
        url_lists=mill.user_files("download"),
        marker=mill.rerun_if_stale("download"),
    output:
        mill.work / "download/{source}/receipt.jsonl",
    log:
        mill.logs / "download/{source}.log",
    localrule: True
    conda:
        mill.environment
    threads: 1
    resources:
        mem_mb=mill.memory("download"),
        runtime=mill.minutes("download"),
    shell:
        mill.shell(shows_progress=True)


rule downloads:
    """Target: every remote file, and nothing else."""
    input:
        expand(rules.download.output, source=mill.config.remote_sources),
