# Extracted parts in; repaired, measured parts and one index of verdicts for each source out.


rule fetch_gpt2:
    input:
        mill.needs("fetch_gpt2"),
    output:
        mill.ledger("fetch_gpt2"),
    log:
        mill.log("fetch_gpt2"),
    localrule: True
    conda:
        mill.environment
    threads: 1
    resources:
        mem_mb=mill.memory("fetch_gpt2"),
        runtime=mill.runtime("fetch_gpt2"),
    params:
        key=mill.key("fetch_gpt2"),
        command=mill.command("fetch_gpt2"),
    shell:
        "{params.command} --mem-mb={resources.mem_mb} --minutes={resources.runtime} >{log:q} 2>&1"


rule clean:
    input:
        mill.needs("clean"),
    output:
        mill.ledger("clean"),
    log:
        mill.log("clean"),
    conda:
        mill.environment
    threads: 1
    resources:
        mem_mb=mill.memory("clean"),
        runtime=mill.runtime("clean"),
    params:
        key=mill.key("clean"),
        command=mill.command("clean"),
    shell:
        "{params.command} --mem-mb={resources.mem_mb} --minutes={resources.runtime} >{log:q} 2>&1"


rule concatenate:
    input:
        mill.needs("concatenate"),
    output:
        mill.ledger("concatenate"),
    log:
        mill.log("concatenate"),
    conda:
        mill.environment
    threads: 1
    resources:
        mem_mb=mill.memory("concatenate"),
        runtime=mill.runtime("concatenate"),
    params:
        key=mill.key("concatenate"),
        command=mill.command("concatenate"),
    shell:
        "{params.command} --mem-mb={resources.mem_mb} --minutes={resources.runtime} >{log:q} 2>&1"
