# Step 1 of 8, the corpus: remote files into a cache. Next: reading.smk.
#
# Only the receipt is an output. Snakemake deletes a failed job's, and one dead link must not cost the other files.

from corpusmill.config.download import DownloadSettings


rule download:
    """Fetch a source's remote files, and check each against its size or checksum."""
    input:
        url_lists=mill.user_files("download"),
        marker=mill.rerun_if_stale("download"),
    output:
        mill.corpus / "download/{source}/receipt.jsonl",
    log:
        mill.logs / "download/{source}.log",
    localrule: True
    conda:
        mill.environment
    threads: 1
    resources:
        mem_mb=mill.memory("download"),
        runtime=mill.minutes("download"),
    params:
        source_settings=mill.source_settings("format", "language", *DownloadSettings.model_fields),
        command=mill.command("download"),
    shell:
        mill.shell_with_console


rule downloads:
    """Target: every remote file, and nothing else."""
    input:
        expand(mill.corpus / "download/{source}/receipt.jsonl", source=mill.config.remote_sources),
