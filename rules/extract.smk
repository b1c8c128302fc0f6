# Reading: a source's files in, parts with a row for every record out.


rule split:
    input:
        mill.needs("split"),
    output:
        mill.ledger("split"),
    log:
        mill.log("split"),
    conda:
        mill.environment
    threads: 1
    resources:
        mem_mb=mill.memory("split"),
        runtime=mill.runtime("split"),
    params:
        key=mill.key("split"),
        command=mill.command("split"),
    shell:
        "{params.command} --mem-mb={resources.mem_mb} --minutes={resources.runtime} >{log:q} 2>&1"


checkpoint plan:
    input:
        mill.needs("plan"),
    output:
        mill.ledger("plan"),
    log:
        mill.log("plan"),
    conda:
        mill.environment
    threads: 1
    resources:
        mem_mb=mill.memory("plan"),
        runtime=mill.runtime("plan"),
    params:
        key=mill.key("plan"),
        command=mill.command("plan"),
    shell:
        "{params.command} --mem-mb={resources.mem_mb} --minutes={resources.runtime} >{log:q} 2>&1"


rule extract:
    input:
        mill.needs("extract"),
    output:
        mill.ledger("extract"),
    log:
        mill.log("extract"),
    conda:
        mill.environment
    threads: 1
    resources:
        mem_mb=mill.memory("extract"),
        runtime=mill.runtime("extract"),
    params:
        key=mill.key("extract"),
        command=mill.command("extract"),
    shell:
        "{params.command} --mem-mb={resources.mem_mb} --minutes={resources.runtime} >{log:q} 2>&1"
