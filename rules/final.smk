# The final checks and the reports.


rule verify:
    input:
        *mill.targets(),
    output:
        mill.ledger("verify"),
        mill.deliverable("SHA256SUMS"),
    log:
        mill.log("verify"),
    conda:
        mill.environment
    threads: 4
    resources:
        mem_mb=mill.memory("verify"),
        runtime=mill.runtime("verify"),
    params:
        key=mill.key("verify"),
        command=mill.command("verify"),
    shell:
        "{params.command} --mem-mb={resources.mem_mb} --minutes={resources.runtime} >{log:q} 2>&1"


rule report:
    input:
        mill.needs("report"),
    output:
        mill.ledger("report"),
        mill.deliverable("report.json"),
    log:
        mill.log("report"),
    localrule: True
    conda:
        mill.environment
    threads: 1
    resources:
        mem_mb=mill.memory("report"),
        runtime=mill.runtime("report"),
    params:
        key=mill.key("report"),
        command=mill.command("report"),
    shell:
        "{params.command} --mem-mb={resources.mem_mb} --minutes={resources.runtime} >{log:q} 2>&1"
