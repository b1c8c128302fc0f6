"""The global shuffle on disk: kept documents in, balanced train, valid and test shards out."""


checkpoint layout:
    input:
        mill.needs("layout"),
    output:
        mill.ledger("layout"),
    log:
        mill.log("layout"),
    conda:
        mill.environment
    threads: 1
    resources:
        mem_mb=mill.memory("layout"),
        runtime=mill.runtime("layout"),
    params:
        key=mill.key("layout"),
        command=mill.command("layout"),
    shell:
        "{params.command} >{log:q} 2>&1"
