# report.json for people: the page and the dataset card.


rule report_html:
    input:
        mill.needs("report_html"),
    output:
        mill.ledger("report_html"),
        mill.deliverable("report.html"),
        mill.deliverable("report.md"),
    log:
        mill.log("report_html"),
    localrule: True
    conda:
        mill.environment
    threads: 1
    resources:
        mem_mb=mill.memory("report_html"),
        runtime=mill.runtime("report_html"),
    params:
        key=mill.key("report_html"),
        command=mill.command("report_html"),
    shell:
        "{params.command} --mem-mb={resources.mem_mb} --minutes={resources.runtime} >{log:q} 2>&1"
