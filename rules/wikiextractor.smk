# Shards in, WikiExtractor's folders of `<doc>` or JSON files out.


rule wikiextractor:
    input:
        mill.needs("wikiextractor"),
    output:
        mill.ledger("wikiextractor"),
    log:
        mill.log("wikiextractor"),
    conda:
        mill.environment
    threads: 1
    resources:
        mem_mb=mill.memory("wikiextractor"),
        runtime=mill.runtime("wikiextractor"),
    params:
        key=mill.key("wikiextractor"),
        command=mill.command("wikiextractor"),
    shell:
        "{params.command} --mem-mb={resources.mem_mb} --minutes={resources.runtime} >{log:q} 2>&1"
