# Step 5 of 8, a mix: the shuffle on disk, into balanced train, valid and test shards. Next: outputs_*.smk.


from corpusmill.config.shards import HeldOutSettings
from corpusmill.stages.dedup import own_signing


checkpoint layout:
    """Decide each kept document's split, copies and shard, without reading any text."""
    input:
        indexes=expand(mill.corpus / "concatenate/{source}.index", source=mill.config.sources),
        verdicts=expand(mill.work / "dedup/{source}.verdicts", source=mill.config.sources),
        counts=mill.needs("layout", count_tokens=mill.work / "count_tokens/{source}.counts"),
        marker=mill.rerun_if_stale("layout"),
    output:
        mill.work / "layout.npz",
    log:
        mill.logs / "layout.log",
    conda:
        mill.environment
    threads: 1
    resources:
        mem_mb=mill.memory("layout"),
        runtime=mill.minutes("layout"),
    params:
        settings=mill.settings("seed", "shards", "mix"),
        source_settings=mill.source_settings("epochs", "weight", *HeldOutSettings.model_fields),
        command=mill.command("layout"),
    shell:
        mill.shell


rule lookup:
    """Find the documents of one part that the lists under `remove` name."""
    input:
        part=mill.corpus / "clean/{source}/{part}.parquet",
        lists=mill.user_files("lookup"),
        marker=mill.rerun_if_stale("lookup"),
    output:
        mill.work / "lookup/{source}/{part}.listed",
    log:
        mill.logs / "lookup/{source}/{part}.log",
    conda:
        mill.environment
    threads: 1
    resources:
        mem_mb=mill.memory("lookup"),
        runtime=mill.minutes("lookup"),
    params:
        settings=mill.settings("remove", "clean.url_field"),
        source_settings=mill.source_settings("clean"),
        command=mill.command("lookup"),
    shell:
        mill.shell


checkpoint remove:
    """Find all copies of the listed documents, and say what each shard loses."""
    input:
        listed=mill.needs("remove", lookup=mill.work / "lookup/{source}/{part}.listed"),
        lists=mill.user_files("remove"),
        indexes=expand(mill.corpus / "concatenate/{source}.index", source=mill.config.sources),
        verdicts=expand(mill.work / "dedup/{source}.verdicts", source=mill.config.sources),
        signatures=mill.outputs_of_jobs(own_signing),
        layout=mill.work / "layout.npz",
        marker=mill.rerun_if_stale("remove"),
    output:
        mill.work / "remove/documents.ids",
    log:
        mill.logs / "remove.log",
    conda:
        mill.environment
    threads: 1
    resources:
        mem_mb=mill.memory("remove"),
        runtime=mill.minutes("remove"),
    params:
        settings=mill.settings("remove"),
        command=mill.command("remove"),
    shell:
        mill.shell


rule scatter:
    """Sort one part's kept documents by the shard that each goes to."""
    input:
        part=mill.corpus / "clean/{source}/{part}.parquet",
        judged=mill.corpus / "concatenate/{source}.index",
        verdicts=mill.work / "dedup/{source}.verdicts",
        layout=mill.work / "layout.npz",
        marker=mill.rerun_if_stale("scatter"),
    output:
        mill.work / "scatter/{source}/{part}.slices",
    log:
        mill.logs / "scatter/{source}/{part}.log",
    conda:
        mill.environment
    threads: 1
    resources:
        mem_mb=mill.memory("scatter"),
        runtime=mill.minutes("scatter"),
    params:
        command=mill.command("scatter"),
    shell:
        mill.shell


rule gather:
    """Check that all was scattered, and list the slices, so that no shard has to name every part."""
    input:
        layout=mill.work / "layout.npz",
        slices=mill.needs("gather", scatter=mill.work / "scatter/{source}/{part}.slices"),
        marker=mill.rerun_if_stale("gather"),
    output:
        mill.work / "gather.txt",
    log:
        mill.logs / "gather.log",
    localrule: True
    conda:
        mill.environment
    threads: 1
    resources:
        mem_mb=mill.memory("gather"),
        runtime=mill.minutes("gather"),
    params:
        command=mill.command("gather"),
    shell:
        mill.shell


rule regroup:
    """In a very large run, collect one bucket of shards' documents from every part."""
    input:
        slices=mill.work / "gather.txt",
        marker=mill.rerun_if_stale("regroup"),
    output:
        mill.work / "regroup/{bucket}.slices",
    log:
        mill.logs / "regroup/{bucket}.log",
    conda:
        mill.environment
    threads: 1
    resources:
        mem_mb=mill.memory("regroup"),
        runtime=mill.minutes("regroup"),
    params:
        command=mill.command("regroup"),
    shell:
        mill.shell


# Its key tells whether a new list takes anything from it, hence `ancient`.
rule shard:
    """List the slices that hold one shard's documents, in the order in which to read them."""
    input:
        slices=mill.work / "gather.txt",
        bucket=mill.needs("shard", regroup=mill.work / "regroup/{bucket}.slices"),
        removed=ancient(mill.outputs_of("remove")),
        marker=mill.rerun_if_stale("shard"),
    output:
        mill.work / "shard/{shard}.parquet",
    log:
        mill.logs / "shard/{shard}.log",
    conda:
        mill.environment
    threads: 1
    resources:
        mem_mb=mill.memory("shard"),
        runtime=mill.minutes("shard"),
    params:
        command=mill.command("shard"),
    shell:
        mill.shell


rule shards:
    """Target: every shard, before any output is made of it."""
    input:
        layout=mill.work / "layout.npz",
        shards=mill.outputs_of("shard"),
