"""Sum the run's ledgers up in report.json."""

import orjson

from corpusmill.clean.surprises import surprises
from corpusmill.jobs.history import ancestry, by_stage, with_helpers
from corpusmill.jobs.job import Job
from corpusmill.jobs.script import run
from corpusmill.report.figures import build_report
from corpusmill.report.summary import summary
from corpusmill.stages.report import ReportStage


def main(job: Job) -> None:
    job.warn(*surprises(job.config))
    report = build_report(job.project, by_stage(with_helpers(job.project, ancestry(job.project, job.ledger.needs))))
    options = orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE | orjson.OPT_NON_STR_KEYS
    job.output(job.paths.report).write_bytes(orjson.dumps(report, option=options))
    print(summary(report, job.paths.root))


if __name__ == "__main__":
    run(ReportStage(), main)
