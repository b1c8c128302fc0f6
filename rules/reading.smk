# Step 2 of 8, the corpus: a source's files into parts, with a row for every record. Next: clean.smk.
#
# parts.txt and chunks.txt list files whose names follow from their content.

from corpusmill.config.download import DownloadSettings
from corpusmill.config.reading import ReadSettings
from corpusmill.config.wiki import WikiSettings


rule split:
    """Rewrite the large files that cannot be sought as chunks, so that many jobs can share them."""
    input:
        files=mill.user_files("split"),
        downloads=mill.needs("split", download=mill.corpus / "download/{source}/receipt.jsonl"),
        marker=mill.rerun_if_stale("split"),
    output:
        mill.corpus / "split/{source}/chunks.txt",
    log:
        mill.logs / "split/{source}.log",
    conda:
        mill.environment
    threads: 1
    resources:
        mem_mb=mill.memory("split"),
        runtime=mill.minutes("split"),
    params:
        settings=mill.settings("part_mb"),
        source_settings=mill.source_settings(
            "paths", "extractor", "id_field", *ReadSettings.model_fields, *DownloadSettings.model_fields
        ),
        command=mill.command("split"),
    shell:
        mill.shell


rule scan:
    """Hash a share of a large source's new files and find where they can be cut, to spare `plan` that work."""
    input:
        marker=mill.rerun_if_stale("scan"),
    output:
        mill.corpus / "scan/{source}/{share}.memo",
    log:
        mill.logs / "scan/{source}/{share}.log",
    conda:
        mill.environment
    threads: 1
    resources:
        mem_mb=mill.memory("scan"),
        runtime=mill.minutes("scan"),
    params:
        command=mill.command("scan"),
    shell:
        mill.shell


checkpoint plan:
    """Cut a source into parts of about `part_mb`: ranges of large files, and bundles of small ones."""
    input:
        files=mill.user_files("plan"),
        downloads=mill.needs("plan", download=mill.corpus / "download/{source}/receipt.jsonl"),
        chunks=mill.needs("plan", split=mill.corpus / "split/{source}/chunks.txt"),
        scans=mill.helpers("plan"),
        marker=mill.rerun_if_stale("plan"),
    output:
        mill.corpus / "plan/{source}/parts.txt",
    log:
        mill.logs / "plan/{source}.log",
    conda:
        mill.environment
    threads: 1
    resources:
        mem_mb=mill.memory("plan"),
        runtime=mill.minutes("plan"),
    params:
        settings=mill.settings("part_mb"),
        source_settings=mill.source_settings("paths", "extractor", "id_field", *ReadSettings.model_fields),
        command=mill.command("plan"),
    shell:
        mill.shell


checkpoint plans:
    """Stand for all plans, in a run that has to make very many. Snakemake goes over its graph after each checkpoint."""
    input:
        expand(mill.corpus / "plan/{source}/parts.txt", source=mill.config.sources),
        marker=mill.always_rerun,
    output:
        touch(mill.work / "plans.done"),
    localrule: True


# A part is named by its content, so a new plan is no reason to read it again: hence `ancient`.
rule find_templates:
    """Find the template pages in one part of a wiki that has several."""
    input:
        plan=ancient(mill.corpus / "plan/{source}/parts.txt"),
        downloads=ancient(mill.needs("plan", download=mill.corpus / "download/{source}/receipt.jsonl")),
        chunks=ancient(mill.needs("plan", split=mill.corpus / "split/{source}/chunks.txt")),
        marker=mill.rerun_if_stale("find_templates"),
    output:
        mill.corpus / "find_templates/{source}/{part}.jsonl.zst",
    log:
        mill.logs / "find_templates/{source}/{part}.log",
    conda:
        mill.environment
    threads: 1
    resources:
        mem_mb=mill.memory("find_templates"),
        runtime=mill.minutes("find_templates"),
    params:
        source_settings=mill.source_settings(*ReadSettings.model_fields),
        command=mill.command("find_templates"),
    shell:
        mill.shell


checkpoint templates:
    """Join the templates of all parts. Only a part whose wiki has other templates now is read again."""
    input:
        plan=mill.corpus / "plan/{source}/parts.txt",
        found=mill.needs("templates", find_templates=mill.corpus / "find_templates/{source}/{part}.jsonl.zst"),
        marker=mill.rerun_if_stale("templates"),
    output:
        mill.corpus / "templates/{source}.sqlite",
    log:
        mill.logs / "templates/{source}.log",
    conda:
        mill.environment
    threads: 1
    resources:
        mem_mb=mill.memory("templates"),
        runtime=mill.minutes("templates"),
    params:
        command=mill.command("templates"),
    shell:
        mill.shell


rule extract:
    """Read one part's records, and turn wikitext and books into plain text."""
    input:
        plan=ancient(mill.corpus / "plan/{source}/parts.txt"),
        downloads=ancient(mill.needs("plan", download=mill.corpus / "download/{source}/receipt.jsonl")),
        chunks=ancient(mill.needs("plan", split=mill.corpus / "split/{source}/chunks.txt")),
        found=mill.shared_templates(mill.corpus / "find_templates/{source}/{part}.jsonl.zst"),
        library=ancient(mill.shared_templates(mill.corpus / "templates/{source}.sqlite")),
        templates=mill.user_files("extract"),
        marker=mill.rerun_if_stale("extract"),
    output:
        mill.corpus / "extract/{source}/{part}.parquet",
    log:
        mill.logs / "extract/{source}/{part}.log",
    conda:
        mill.environment
    threads: 1
    resources:
        mem_mb=mill.memory("extract"),
        runtime=mill.minutes("extract"),
    params:
        source_settings=mill.source_settings(
            *ReadSettings.model_fields, "id_field", "language", *WikiSettings.model_fields
        ),
        command=mill.command("extract"),
    shell:
        mill.shell


rule extracted:
    """Target: every part as it was read."""
    input:
        [mill.each_part_of(source, mill.corpus / "extract/{source}/{part}.parquet") for source in mill.config.sources],
