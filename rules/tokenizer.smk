# The tokenizer: trained on a sample of the deduplicated corpus, or loaded; then measured on held-out text.


rule sample:
    input:
        mill.needs("sample"),
    output:
        mill.ledger("sample"),
    log:
        mill.log("sample"),
    conda:
        mill.environment
    threads: 1
    resources:
        mem_mb=mill.memory("sample"),
        runtime=mill.runtime("sample"),
    params:
        key=mill.key("sample"),
        command=mill.command("sample"),
    shell:
        "{params.command} --mem-mb={resources.mem_mb} --minutes={resources.runtime} >{log:q} 2>&1"


rule train_tokenizer:
    input:
        mill.needs("train_tokenizer"),
    output:
        mill.ledger("train_tokenizer"),
        mill.deliverable("tokenizer/tokenizer.json"),
    log:
        mill.log("train_tokenizer"),
    conda:
        mill.environment
    threads: 1
    resources:
        mem_mb=mill.memory("train_tokenizer"),
        runtime=mill.runtime("train_tokenizer"),
    params:
        key=mill.key("train_tokenizer"),
        command=mill.command("train_tokenizer"),
    shell:
        "{params.command} --mem-mb={resources.mem_mb} --minutes={resources.runtime} >{log:q} 2>&1"


rule load_tokenizer:
    input:
        mill.needs("load_tokenizer"),
    output:
        mill.ledger("load_tokenizer"),
        mill.deliverable("tokenizer/tokenizer.json"),
    log:
        mill.log("load_tokenizer"),
    localrule: True
    conda:
        mill.environment
    threads: 1
    resources:
        mem_mb=mill.memory("load_tokenizer"),
        runtime=mill.runtime("load_tokenizer"),
    params:
        key=mill.key("load_tokenizer"),
        command=mill.command("load_tokenizer"),
    shell:
        "{params.command} --mem-mb={resources.mem_mb} --minutes={resources.runtime} >{log:q} 2>&1"


rule measure_tokenizer:
    input:
        mill.needs("measure_tokenizer"),
    output:
        mill.ledger("measure_tokenizer"),
    log:
        mill.log("measure_tokenizer"),
    conda:
        mill.environment
    threads: 1
    resources:
        mem_mb=mill.memory("measure_tokenizer"),
        runtime=mill.runtime("measure_tokenizer"),
    params:
        key=mill.key("measure_tokenizer"),
        command=mill.command("measure_tokenizer"),
    shell:
        "{params.command} --mem-mb={resources.mem_mb} --minutes={resources.runtime} >{log:q} 2>&1"
