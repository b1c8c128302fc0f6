"""Write one shard's documents as JSON lines."""

from corpusmill.jobs.job import Job
from corpusmill.jobs.script import run
from corpusmill.outputs.facts import DocumentFacts
from corpusmill.outputs.jsonl import write_documents
from corpusmill.outputs.meta_fields import MetaFields
from corpusmill.outputs.shard import InputShard
from corpusmill.stages.outputs.documents import JsonlStage
from corpusmill.stages.scores import score_names


def main(job: Job) -> None:
    (shard,) = job.names
    documents = InputShard(job.paths.shard(shard), job.account(shard), job.scratch)
    scores = ["scores"] if score_names(job.project) else []
    fields = MetaFields()
    with job.output(job.paths.deliverable("jsonl", f"{shard}.jsonl")).open("wb") as file:
        for batch in documents.batches("source", "title", "meta", *scores):
            write_documents(batch, file, fields)
            documents.enter(batch)
    job.record(DocumentFacts(fields.by_source()))
    print(f"{job.account(shard).read.documents:,} documents")


if __name__ == "__main__":
    run(JsonlStage(), main)
