"""Write one shard's documents as Parquet."""

from corpusmill.jobs.job import Job
from corpusmill.jobs.script import run
from corpusmill.outputs.facts import DocumentFacts
from corpusmill.outputs.meta_fields import MetaFields
from corpusmill.outputs.parquet import write_documents
from corpusmill.outputs.shard import InputShard
from corpusmill.stages.outputs.parquet import ParquetStage
from corpusmill.stages.scores import score_names


def main(job: Job) -> None:
    (shard,) = job.names
    documents = InputShard(job.paths.shard(shard), job.account(shard), job.scratch)
    path, fields = job.output(ParquetStage().file(job.project, shard)), MetaFields()
    write_documents(documents, path, fields, score_names(job.project))
    job.record(DocumentFacts(fields.by_source()))
    print(f"{job.account(shard).read.documents:,} documents")


if __name__ == "__main__":
    run(ParquetStage(), main)
