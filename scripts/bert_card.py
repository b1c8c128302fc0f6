"""Write the cards through which `datasets` and the Hub find the splits of each folder under `bert/`."""

from corpusmill.jobs.job import Job
from corpusmill.jobs.script import run
from corpusmill.report.html.hub_card import render_hub_card
from corpusmill.stages.outputs.bert import BertCardStage
from corpusmill.stages.outputs.examples import example_figures

STAGE = BertCardStage()


def main(job: Job) -> None:
    options, ledgers = STAGE.options(job.project), STAGE.described(job.project)
    for length, file in zip(options.max_seq_length, STAGE.files(job.project), strict=True):
        rows = example_figures(ledgers, [length])["examples_by_split"]
        card = render_hub_card(job.project, STAGE, rows, "fill-mask", options=options, length=length)
        job.output(file).write_text(card, encoding="utf-8")


if __name__ == "__main__":
    run(STAGE, main)
