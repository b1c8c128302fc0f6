"""Turn report.json into one offline page, and into a dataset card."""

import orjson

from corpusmill.base.hashes import sha256_of
from corpusmill.config.public import settings_text
from corpusmill.engine.running import RunningJob
from corpusmill.reading.pieces import planned_files
from corpusmill.report.html.card import render_card
from corpusmill.report.html.page import render_page


def main(job: RunningJob) -> None:
    report, settings = orjson.loads(job.paths.report.read_bytes()), settings_text(job.config)
    inputs = {plan.source: planned_files(plan) for plan in job.project.jobs("plan")}
    card = render_card(job.config, report, inputs, sha256_of(job.paths.manifest), settings)
    job.output("page").write_text(render_page(report, settings), encoding="utf-8")
    job.output("card").write_text(card, encoding="utf-8")
    print(f"wrote {job.paths.page} and {job.paths.card}")
