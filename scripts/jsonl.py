"""Write one shard's documents as JSON lines."""

from corpusmill.jobs.job import Job
from corpusmill.jobs.script import run
from corpusmill.outputs.jsonl import write_documents
from corpusmill.outputs.texts import enter, shard_batches
from corpusmill.stages.outputs.documents import JsonlStage


def main(job: Job) -> None:
    (shard,) = job.names
    with job.output(job.paths.deliverable("jsonl", f"{shard}.jsonl")).open("wb") as file:
        for batch in shard_batches(job, ["source", "title", "meta"]):
            write_documents(batch, file)
            enter(job, batch)
    print(f"{job.ledger.account(shard).read.documents:,} documents")


if __name__ == "__main__":
    run(JsonlStage(), main)
