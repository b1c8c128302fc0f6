"""Write one shard with a sentence per line."""

from corpusmill.jobs.job import Job
from corpusmill.jobs.script import run
from corpusmill.outputs.facts import TextFacts
from corpusmill.outputs.lines import write_sentences
from corpusmill.outputs.shard import InputShard
from corpusmill.stages.outputs.documents import TextStage


def main(job: Job) -> None:
    (shard,) = job.names
    documents, sentences = InputShard(job.paths.shard(shard), job.account(shard), job.scratch), 0
    with job.output(TextStage().file(job.project, shard)).open("wb") as file:
        for batch in documents.batches():
            counts = write_sentences(batch["text"], file)
            documents.enter(batch, blank=counts == 0)
            sentences += int(counts.sum())
    job.record(TextFacts(sentences))
    print(f"{job.account(shard).kept.documents:,} documents, {sentences:,} sentences")


if __name__ == "__main__":
    run(TextStage(), main)
