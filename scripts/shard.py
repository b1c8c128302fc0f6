"""List the slices that hold one shard's documents, in the order in which to read them."""

from corpusmill.jobs.job import Job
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
    print(f"{account.kept.documents:,} documents, {account.kept.bytes:,} bytes")


if __name__ == "__main__":
    run(ShardStage(), main)
