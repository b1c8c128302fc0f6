# Step 2 of 8, the corpus: a source's files into parts, with a row for every record. Next: clean.smk.
#
# parts.txt and chunks.txt list files whose names follow from their content. So a new plan is no reason to read a part
# again, and the inputs that it gives are `ancient`.


# Rewrite the large files that cannot be sought as chunks, so that many jobs can share them.
use rule run_script as split with:
    input:
        files=mill.user_files("split"),
        downloads=mill.needs("split", rules.download),
        marker=mill.rerun_if_stale("split"),
    output:
        mill.work / "split/{source}/chunks.txt",
    log:
        mill.logs / "split/{source}.log",
    threads: 1
    resources:
        mem_mb=mill.memory("split"),
        runtime=mill.minutes("split"),


# Hash a share of a large source's new files and find where they can be cut, to spare `plan` that work.
use rule run_script as scan with:
    input:
        marker=mill.rerun_if_stale("scan"),
    output:
        mill.work / "scan/{source}/{share}.memo",
    log:
        mill.logs / "scan/{source}/{share}.log",
    threads: 1
    resources:
        mem_mb=mill.memory("scan"),
        runtime=mill.minutes("scan"),


checkpoint plan:
    """Cut a source into parts of about `part_mb`: ranges of large files, and bundles of small ones."""
    input:
        files=mill.user_files("plan"),
        downloads=mill.needs("plan", rules.download),
        chunks=mill.chunks("plan", rules.split),
        scans=mill.helpers("plan"),
        marker=mill.rerun_if_stale("plan"),
    output:
        mill.work / "plan/{source}/parts.txt",
    log:
        mill.logs / "plan/{source}.log",
    conda:
        mill.environment
    threads: 1
    resources:
        mem_mb=mill.memory("plan"),
        runtime=mill.minutes("plan"),
    shell:
        mill.shell()


checkpoint plans:
    """Stand for all plans, in a run that has to make very many. Snakemake goes over its graph after each checkpoint."""
    input:
        expand(rules.plan.output, source=mill.config.sources),
        marker=mill.stand_in("plans", for_stage="plan"),
    output:
        touch(mill.work / "plans.done"),
    localrule: True


# Find the template pages in one part of a wiki that has several.
use rule run_script as find_templates with:
    input:
        plan=ancient(rules.plan.output),
        downloads=ancient(mill.needs("plan", rules.download)),
        chunks=ancient(mill.chunks("plan", rules.split)),
        marker=mill.rerun_if_stale("find_templates"),
    output:
        mill.work / "find_templates/{source}/{part}.jsonl.zst",
    log:
        mill.logs / "find_templates/{source}/{part}.log",
    threads: 1
    resources:
        mem_mb=mill.memory("find_templates"),
        runtime=mill.minutes("find_templates"),


checkpoint templates:
    """Join the templates of all parts. Only a part whose wiki has other templates now is read again."""
    input:
        plan=rules.plan.output,
        found=mill.needs("templates", rules.find_templates),
        marker=mill.rerun_if_stale("templates"),
    output:
        mill.work / "templates/{source}.sqlite",
    log:
        mill.logs / "templates/{source}.log",
    conda:
        mill.environment
    threads: 1
    resources:
        mem_mb=mill.memory("templates"),
        runtime=mill.minutes("templates"),
    shell:
        mill.shell()


# Read one part's records, and turn wikitext, books and web pages into plain text.
use rule run_script as extract with:
    input:
        plan=ancient(rules.plan.output),
        downloads=ancient(mill.needs("plan", rules.download)),
        chunks=ancient(mill.chunks("plan", rules.split)),
        found=mill.needs("extract", rules.find_templates),
        library=ancient(mill.needs("extract", rules.templates)),
        templates=mill.user_files("extract"),
        marker=mill.rerun_if_stale("extract"),
    output:
        table=mill.work / "extract/{source}/{part}.parquet",
        texts=mill.work / "extract/{source}/{part}.texts",
    log:
        mill.logs / "extract/{source}/{part}.log",
    threads: 1
    resources:
        mem_mb=mill.memory("extract"),
        runtime=mill.minutes("extract"),


rule extracted:
    """Target: every part as it was read."""
    input:
        [mill.each(rules.extract, source) for source in mill.config.sources],
