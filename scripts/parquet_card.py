"""Write the card through which `datasets` and the Hub find the splits of `parquet/`."""

from corpusmill.jobs.job import Job
from corpusmill.jobs.script import run
from corpusmill.report.html.hub_card import render_hub_card
from corpusmill.stages.outputs.documents import meta_figures
from corpusmill.stages.outputs.parquet import ParquetCardStage
from corpusmill.stages.scores import score_names

STAGE = ParquetCardStage()


def main(job: Job) -> None:
    (file,), ledgers = STAGE.files(job.project), STAGE.described(job.project)
    rows = STAGE.shards.rows_by_split(ledgers)
    card = render_hub_card(job.project, STAGE, rows, scores=score_names(job.project), **meta_figures(ledgers))
    job.output(file).write_text(card, encoding="utf-8")


if __name__ == "__main__":
    run(STAGE, main)
