# Step 8 of 8: the final checks and the reports.
# Their files go as soon as any other job starts, so they mean a finished run.


rule check:
    """In a large run, read a share of the deliverables back, to spare `verify` that work."""
    input:
        files=mill.all_needs("check"),
        marker=mill.rerun_if_stale("check"),
    output:
        mill.work / "check/{share}.json",
    log:
        mill.logs / "check/{share}.log",
    conda:
        mill.environment
    threads: 1
    resources:
        mem_mb=mill.memory("check"),
        runtime=mill.minutes("check"),
    params:
        command=mill.command("check"),
    shell:
        mill.shell


rule verify:
    """Follow every document through the ledgers, read every deliverable back, and remove what earlier configs left."""
    input:
        layout=mill.work / "layout.npz",
        fit=mill.outputs_of("measure_tokenizer"),
        tokenize=mill.outputs_of("tokenize"),
        merge=mill.outputs_of("merge"),
        data_args=mill.outputs_of("data_args"),
        by_source=mill.outputs_of("by_source"),
        source_args=mill.outputs_of("source_args"),
        jsonl=mill.outputs_of("jsonl"),
        text=mill.outputs_of("text"),
        join_source=mill.outputs_of("join_source"),
        join_corpus=mill.outputs_of("join_corpus"),
        wikiextractor=mill.outputs_of("wikiextractor"),
        join_nanogpt=mill.outputs_of("join_nanogpt"),
        nanogpt_meta=mill.outputs_of("nanogpt_meta"),
        llmc=mill.outputs_of("llmc"),
        nanotron=mill.outputs_of("nanotron"),
        parquet=mill.outputs_of("parquet"),
        parquet_card=mill.outputs_of("parquet_card"),
        packed=mill.outputs_of("packed"),
        packed_card=mill.outputs_of("packed_card"),
        bert=mill.outputs_of("bert"),
        bert_card=mill.outputs_of("bert_card"),
        link_bert=mill.outputs_of("link_bert"),
        electra_vocab=mill.outputs_of("electra_vocab"),
        electra=mill.outputs_of("electra"),
        checks=mill.helpers("verify"),
        marker=mill.rerun_if_stale("verify"),
    output:
        mill.results / "SHA256SUMS",
    log:
        mill.logs / "verify.log",
    conda:
        mill.environment
    threads: mill.local_threads(4)
    resources:
        mem_mb=mill.memory("verify"),
        runtime=mill.minutes("verify"),
    params:
        command=mill.command("verify"),
    shell:
        mill.shell


rule report:
    """Sum the ledgers up."""
    input:
        manifest=mill.results / "SHA256SUMS",
        marker=mill.rerun_if_stale("report"),
    output:
        mill.results / "report.json",
    log:
        mill.logs / "report.log",
    localrule: True
    conda:
        mill.environment
    threads: 1
    resources:
        mem_mb=mill.memory("report"),
        runtime=mill.minutes("report"),
    params:
        command=mill.command("report"),
    shell:
        mill.shell


rule report_html:
    """Turn the report into one offline page, and into a dataset card."""
    input:
        manifest=mill.results / "SHA256SUMS",
        report=mill.results / "report.json",
        marker=mill.rerun_if_stale("report_html"),
    output:
        page=mill.results / "report.html",
        card=mill.results / "report.md",
    log:
        mill.logs / "report_html.log",
    localrule: True
    conda:
        mill.environment
    threads: 1
    resources:
        mem_mb=mill.memory("report_html"),
        runtime=mill.minutes("report_html"),
    params:
        command=mill.command("report_html"),
    shell:
        mill.shell
