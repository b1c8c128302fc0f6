"""List the slices that hold one shard's documents, in the order in which to read them."""

from corpusmill.jobs.job import Job
from corpusmill.jobs.ledger import Ledger
from corpusmill.jobs.script import run
from corpusmill.shuffle.shard_files import write_shard
from corpusmill.shuffle.takedown import removed_ids
from corpusmill.stages.shuffle import ShardStage, files_for_shard, shard_number


def main(job: Job) -> None:
    (shard,) = job.names
    slices, account = files_for_shard(job.project, job.id), job.account(shard)
    removed = removed_ids(job.paths.removed) if shard in job.project.removals().shards else None
    table, number = job.output(job.paths.shard(shard)), shard_number(job.project, shard)
    account.add(write_shard(table, job.paths.work_dir, slices, number, removed))
    if count := returned(job, shard):
        job.warn(f"{count:,} documents that `remove` had taken from {shard} are back in it. Check the lists.")
    print(f"{account.kept.documents:,} documents, {account.kept.bytes:,} bytes")


def returned(job: Job, shard: str) -> int:
    """How many more documents the same slices give than last time."""
    last = Ledger.read_intact(job.paths.ledger(job.id))
    if last is None or last.needs != job.ledger.needs:
        return 0
    return max(0, job.account(shard).kept.documents - last.account(shard).kept.documents)


if __name__ == "__main__":
    run(ShardStage(), main)
