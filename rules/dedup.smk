# The sources' indexes in, final verdicts out. Only decontamination and near-dedup need the first four rules.


rule eval_ngrams:
    input:
        mill.needs("eval_ngrams"),
    output:
        mill.ledger("eval_ngrams"),
    log:
        mill.log("eval_ngrams"),
    conda:
        mill.environment
    threads: 1
    resources:
        mem_mb=mill.memory("eval_ngrams"),
        runtime=mill.runtime("eval_ngrams"),
    params:
        key=mill.key("eval_ngrams"),
        command=mill.command("eval_ngrams"),
    shell:
        "{params.command} --mem-mb={resources.mem_mb} --minutes={resources.runtime} >{log:q} 2>&1"


rule overlap:
    input:
        mill.needs("overlap"),
    output:
        mill.ledger("overlap"),
    log:
        mill.log("overlap"),
    conda:
        mill.environment
    threads: 1
    resources:
        mem_mb=mill.memory("overlap"),
        runtime=mill.runtime("overlap"),
    params:
        key=mill.key("overlap"),
        command=mill.command("overlap"),
    shell:
        "{params.command} --mem-mb={resources.mem_mb} --minutes={resources.runtime} >{log:q} 2>&1"


rule minhash:
    input:
        mill.needs("minhash"),
    output:
        mill.ledger("minhash"),
    log:
        mill.log("minhash"),
    conda:
        mill.environment
    threads: 1
    resources:
        mem_mb=mill.memory("minhash"),
        runtime=mill.runtime("minhash"),
    params:
        key=mill.key("minhash"),
        command=mill.command("minhash"),
    shell:
        "{params.command} --mem-mb={resources.mem_mb} --minutes={resources.runtime} >{log:q} 2>&1"


rule bands:
    input:
        mill.needs("bands"),
    output:
        mill.ledger("bands"),
    log:
        mill.log("bands"),
    conda:
        mill.environment
    threads: 1
    resources:
        mem_mb=mill.memory("bands"),
        runtime=mill.runtime("bands"),
    params:
        key=mill.key("bands"),
        command=mill.command("bands"),
    shell:
        "{params.command} --mem-mb={resources.mem_mb} --minutes={resources.runtime} >{log:q} 2>&1"


rule dedup:
    input:
        mill.needs("dedup"),
    output:
        mill.ledger("dedup"),
    log:
        mill.log("dedup"),
    conda:
        mill.environment
    threads: 1
    resources:
        mem_mb=mill.memory("dedup"),
        runtime=mill.runtime("dedup"),
    params:
        key=mill.key("dedup"),
        command=mill.command("dedup"),
    shell:
        "{params.command} --mem-mb={resources.mem_mb} --minutes={resources.runtime} >{log:q} 2>&1"
