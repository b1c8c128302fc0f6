# Step 7 of 8, the outputs: folders of Parquet for Hugging Face `datasets`. Next: report.smk.


rule parquet:
    """Write one shard's documents as Parquet."""
    input:
        shard=mill.work / "shard/{shard}.parquet",
        marker=mill.rerun_if_stale("parquet"),
    output:
        mill.results / "parquet/{shard}.parquet",
    log:
        mill.logs / "parquet/{shard}.log",
    conda:
        mill.environment
    threads: 1
    resources:
        mem_mb=mill.memory("parquet"),
        runtime=mill.minutes("parquet"),
    params:
        settings=mill.settings("outputs.parquet"),
        command=mill.command("parquet"),
    shell:
        mill.shell


rule parquet_card:
    """Write the card through which `datasets` and the Hub find the splits of `parquet/`."""
    input:
        layout=mill.work / "layout.npz",
        shards=mill.needs("parquet_card", parquet=rules.parquet.output[0]),
        marker=mill.rerun_if_stale("parquet_card"),
    output:
        mill.results / "parquet/README.md",
    log:
        mill.logs / "parquet_card.log",
    localrule: True
    conda:
        mill.environment
    threads: 1
    resources:
        mem_mb=mill.memory("parquet_card"),
        runtime=mill.minutes("parquet_card"),
    params:
        settings=mill.settings("outputs.parquet"),
        source_settings=mill.source_settings("language"),
        command=mill.command("parquet_card"),
    shell:
        mill.shell


rule packed:
    """Cut one shard's running tokens into rows of one length."""
    input:
        shard=mill.work / "shard/{shard}.parquet",
        tokenizer=mill.results / "tokenizer/tokenizer.json",
        fit=mill.work / "measure_tokenizer.json",
        donor=ancient(mill.donor("packed")),
        marker=mill.rerun_if_stale("packed"),
    output:
        mill.results / "packed/{shard}.parquet",
    log:
        mill.logs / "packed/{shard}.log",
    conda:
        mill.environment
    threads: 1
    resources:
        mem_mb=mill.memory("packed"),
        runtime=mill.minutes("packed"),
    params:
        settings=mill.settings("outputs.packed"),
        command=mill.command("packed"),
    shell:
        mill.shell


rule packed_card:
    """Write the card through which `datasets` and the Hub find the splits of `packed/`."""
    input:
        layout=mill.work / "layout.npz",
        shards=mill.needs("packed_card", packed=rules.packed.output[0]),
        marker=mill.rerun_if_stale("packed_card"),
    output:
        mill.results / "packed/README.md",
    log:
        mill.logs / "packed_card.log",
    localrule: True
    conda:
        mill.environment
    threads: 1
    resources:
        mem_mb=mill.memory("packed_card"),
        runtime=mill.minutes("packed_card"),
    params:
        settings=mill.settings("outputs.packed"),
        source_settings=mill.source_settings("language"),
        command=mill.command("packed_card"),
    shell:
        mill.shell
