# Remote files into the cache under work/download/. The only output is the ledger, so a failure deletes nothing.


rule download:
    input:
        mill.needs("download"),
    output:
        mill.ledger("download"),
    log:
        mill.log("download"),
    localrule: True
    conda:
        mill.environment
    threads: 1
    resources:
        mem_mb=mill.memory("download"),
        runtime=mill.runtime("download"),
    params:
        key=mill.key("download"),
        command=mill.command("download"),
    shell:
        "CORPUSMILL_CONSOLE_FD=3 {params.command} --mem-mb={resources.mem_mb} --minutes={resources.runtime} 3>&2 >{log:q} 2>&1"
