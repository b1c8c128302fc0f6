"""Write one shard with a sentence per line."""

from corpusmill.jobs.job import Job
from corpusmill.jobs.script import run
from corpusmill.outputs.lines import write_sentences
from corpusmill.outputs.texts import enter, shard_batches
from corpusmill.stages.outputs.documents import TextStage


def main(job: Job) -> None:
    (shard,) = job.names
    sentences = 0
    with job.output(TextStage().file(job.project, shard)).open("wb") as file:
        for batch in shard_batches(job):
            counts = write_sentences(batch["text"], file)
            enter(job, batch, blank=counts == 0)
            sentences += int(counts.sum())
    job.ledger.notes["sentences"] = sentences
    print(f"{job.ledger.account(shard).kept.documents:,} documents, {sentences:,} sentences")


if __name__ == "__main__":
    run(TextStage(), main)
