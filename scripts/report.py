"""Sum the run's ledgers up in report.json."""

import orjson

from corpusmill.engine.records import ancestry, by_stage, with_helpers
from corpusmill.engine.running import RunningJob
from corpusmill.report.figures import build_report
from corpusmill.report.summary import summary


def main(job: RunningJob) -> None:
    report = build_report(
        job.project, by_stage(job.project, with_helpers(job.project, ancestry(job.project, job.ledger.needs)))
    )
    options = orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE | orjson.OPT_NON_STR_KEYS
    job.output().write_bytes(orjson.dumps(report, option=options))
    print(summary(report, job.paths.root))
