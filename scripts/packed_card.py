"""Write the card through which `datasets` and the Hub find the splits of `packed/`."""

from corpusmill.jobs.job import Job
from corpusmill.jobs.script import run
from corpusmill.outputs.facts import PackedFacts
from corpusmill.report.html.hub_card import render_hub_card
from corpusmill.stages.outputs.parquet import PackedCardStage

STAGE = PackedCardStage()


def main(job: Job) -> None:
    (file,), ledgers = STAGE.files(job.project), STAGE.described(job.project)
    facts, rows_by_split = ledgers[0].facts(PackedFacts), STAGE.shards.rows_by_split(ledgers)
    job.output(file).write_text(render_hub_card(job.project, STAGE, rows_by_split, facts=facts), encoding="utf-8")
    for split, rows in rows_by_split.items():
        if job.project.shards(split) and not rows:
            fix = "`shards.count`" if split == "train" else "hold out more"
            job.warn(
                f"packed/ has no {split} split, since no {split} shard fills a row of {facts.seq_length:,} tokens. "
                f"Lower `outputs.packed.seq_length`, or {fix}."
            )


if __name__ == "__main__":
    run(STAGE, main)
