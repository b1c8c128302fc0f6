"""Write one shard's documents as JSON lines."""

from corpusmill.clean.sources import score_names
from corpusmill.engine.running import RunningJob
from corpusmill.outputs.common.facts import DocumentFacts
from corpusmill.outputs.common.meta_fields import MetaFields
from corpusmill.outputs.common.shard import input_shard
from corpusmill.outputs.jsonl.documents import write_documents


def main(job: RunningJob) -> None:
    documents = input_shard(job)
    scores = ["scores"] if score_names(job.project) else []
    fields = MetaFields()
    with job.output().open("wb") as file:
        for batch in documents.batches("source", "title", "meta", *scores):
            write_documents(batch, file, fields)
            documents.enter(batch)
    job.record(DocumentFacts(fields.by_source()))
    print(f"{documents.account.read.documents:,} documents")
