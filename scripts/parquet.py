"""Write one shard's documents as Parquet."""

from corpusmill.clean.sources import score_names
from corpusmill.engine.running import RunningJob
from corpusmill.outputs.common.facts import DocumentFacts
from corpusmill.outputs.common.meta_fields import MetaFields
from corpusmill.outputs.common.shard import input_shard
from corpusmill.outputs.parquet.documents import write_documents


def main(job: RunningJob) -> None:
    documents = input_shard(job)
    path, fields = job.output(), MetaFields()
    write_documents(documents, path, fields, score_names(job.project))
    job.record(DocumentFacts(fields.by_source()))
    print(f"{documents.account.read.documents:,} documents")
