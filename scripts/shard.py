"""List the slices that hold one shard's documents, in the order in which to read them."""

from corpusmill.corpus.mix import removals_of
from corpusmill.engine.running import RunningJob
from corpusmill.shuffle.shard_files import write_shard
from corpusmill.shuffle.stages import shard_number, slices_for
from corpusmill.shuffle.takedown import removed_ids


def main(job: RunningJob) -> None:
    shard = job.shard
    slices, account = slices_for(job), job.account(shard)
    removed = removed_ids(job.paths) if shard in removals_of(job.project).shards else None
    table, number = job.output(), shard_number(job)
    account.add(write_shard(table, job.paths.work, slices, number, removed))
    print(f"{account.kept.documents:,} documents, {account.kept.bytes:,} bytes")
