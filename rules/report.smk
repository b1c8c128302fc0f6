# Step 8 of 8: the final checks and the reports.
#
# Their files go as soon as any other job starts, so they mean a finished run.


# In a large run, read a share of the deliverables back, to spare `verify` that work.
use rule run_script as check with:
    input:
        files=mill.kept_needs("check"),
        marker=mill.rerun_if_stale("check"),
    output:
        mill.work / "check/{share}.json",
    log:
        mill.logs / "check/{share}.log",
    threads: 1
    resources:
        mem_mb=mill.memory("check"),
        runtime=mill.minutes("check"),


# Follow every document through the ledgers, read every deliverable back, and remove what earlier configs left.
use rule run_script as verify with:
    input:
        layout=rules.layout.output,
        goals=mill.single_goals(),
        deliverables=mill.kept_needs("verify"),
        checks=mill.helpers("verify"),
        marker=mill.rerun_if_stale("verify"),
    output:
        mill.results / "SHA256SUMS",
    log:
        mill.logs / "verify.log",
    threads: 1
    resources:
        mem_mb=mill.memory("verify"),
        runtime=mill.minutes("verify"),


# Sum the ledgers up.
use rule run_script as report with:
    input:
        manifest=rules.verify.output,
        marker=mill.rerun_if_stale("report"),
    output:
        mill.results / "report.json",
    log:
        mill.logs / "report.log",
    localrule: True
    threads: 1
    resources:
        mem_mb=mill.memory("report"),
        runtime=mill.minutes("report"),


# Turn the report into one offline page, and into a dataset card.
use rule run_script as report_html with:
    input:
        manifest=rules.verify.output,
        report=rules.report.output,
        marker=mill.rerun_if_stale("report_html"),
    output:
        page=mill.results / "report.html",
        card=mill.results / "report.md",
    log:
        mill.logs / "report_html.log",
    localrule: True
    threads: 1
    resources:
        mem_mb=mill.memory("report_html"),
        runtime=mill.minutes("report_html"),
