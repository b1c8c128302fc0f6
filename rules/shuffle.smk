# The global shuffle on disk: kept documents in, balanced train, valid and test shards out.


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
        "{params.command} --mem-mb={resources.mem_mb} --minutes={resources.runtime} >{log:q} 2>&1"


rule scatter:
    input:
        mill.needs("scatter"),
    output:
        mill.ledger("scatter"),
    log:
        mill.log("scatter"),
    conda:
        mill.environment
    threads: 1
    resources:
        mem_mb=mill.memory("scatter"),
        runtime=mill.runtime("scatter"),
    params:
        key=mill.key("scatter"),
        command=mill.command("scatter"),
    shell:
        "{params.command} --mem-mb={resources.mem_mb} --minutes={resources.runtime} >{log:q} 2>&1"


rule gather:
    input:
        mill.needs("gather"),
    output:
        mill.ledger("gather"),
    log:
        mill.log("gather"),
    localrule: True
    conda:
        mill.environment
    threads: 1
    resources:
        mem_mb=mill.memory("gather"),
        runtime=mill.runtime("gather"),
    params:
        key=mill.key("gather"),
        command=mill.command("gather"),
    shell:
        "{params.command} --mem-mb={resources.mem_mb} --minutes={resources.runtime} >{log:q} 2>&1"


rule regroup:
    input:
        mill.needs("regroup"),
    output:
        mill.ledger("regroup"),
    log:
        mill.log("regroup"),
    conda:
        mill.environment
    threads: 1
    resources:
        mem_mb=mill.memory("regroup"),
        runtime=mill.runtime("regroup"),
    params:
        key=mill.key("regroup"),
        command=mill.command("regroup"),
    shell:
        "{params.command} --mem-mb={resources.mem_mb} --minutes={resources.runtime} >{log:q} 2>&1"


rule shard:
    input:
        mill.needs("shard"),
    output:
        mill.ledger("shard"),
    log:
        mill.log("shard"),
    conda:
        mill.environment
    threads: 1
    resources:
        mem_mb=mill.memory("shard"),
        runtime=mill.runtime("shard"),
    params:
        key=mill.key("shard"),
        command=mill.command("shard"),
    shell:
        "{params.command} --mem-mb={resources.mem_mb} --minutes={resources.runtime} >{log:q} 2>&1"
