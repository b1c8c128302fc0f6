"""Collect one shard's documents and write them in their final order."""

from corpusmill.corpus.tables import SHARD, TableWriter
from corpusmill.jobs.job import Job
from corpusmill.jobs.script import run
from corpusmill.shuffle.batching import canonical
from corpusmill.shuffle.routing import counted
from corpusmill.shuffle.slices import read_slices
from corpusmill.shuffle.sorting import sort_batches
from corpusmill.stages.shuffle import ShardStage, files_for_shard, shard_number


def main(job: Job) -> None:
    (shard,) = job.names
    documents = read_slices(files_for_shard(job.project, job.id), shard_number(job.project, shard))
    ordered = sort_batches(documents, "order", job.buffer_bytes, job.scratch)
    account = job.account(shard)
    with TableWriter(job.output(job.paths.shard(shard)), SHARD) as writer:
        for batch in counted(canonical(ordered), account):
            writer.write_batch(batch.select(SHARD.names))
    print(f"{account.kept.documents:,} documents, {account.kept.bytes:,} bytes")


if __name__ == "__main__":
    run(ShardStage(), main)
