"""Turn report.json into one offline page, and into a dataset card."""

import orjson

from corpusmill.jobs.job import Job
from corpusmill.jobs.script import run
from corpusmill.report.html.card import render_card
from corpusmill.report.html.page import render_page
from corpusmill.report.html.settings import public_settings
from corpusmill.stages.pages import CARD, PAGE, ReportHtmlStage


def main(job: Job) -> None:
    report, settings = orjson.loads(job.paths.report.read_bytes()), public_settings(job.config)
    for name, text in ((PAGE, render_page(report, settings)), (CARD, render_card(job.project, report, settings))):
        job.output(job.paths.deliverable(name)).write_text(text, encoding="utf-8")
        print(f"wrote {name}")


if __name__ == "__main__":
    run(ReportHtmlStage(), main)
