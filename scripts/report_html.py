"""Turn report.json into one offline page, and into a dataset card."""

import orjson

from corpusmill.base.hashes import sha256_of
from corpusmill.config.public import settings_text
from corpusmill.jobs.job import Job
from corpusmill.jobs.script import run
from corpusmill.reading.pieces import planned_files
from corpusmill.report.html.card import render_card
from corpusmill.report.html.page import render_page
from corpusmill.stages.report import ReportHtmlStage


def main(job: Job) -> None:
    report, settings = orjson.loads(job.paths.report.read_bytes()), settings_text(job.config)
    inputs = {source: planned_files(job.paths, source, job.project.plan(source)) for source in job.config.sources}
    card = render_card(job.config, report, inputs, sha256_of(job.paths.manifest), settings)
    job.output(job.paths.page).write_text(render_page(report, settings), encoding="utf-8")
    job.output(job.paths.card).write_text(card, encoding="utf-8")
    print(f"wrote {job.paths.page} and {job.paths.card}")


if __name__ == "__main__":
    run(ReportHtmlStage(), main)
