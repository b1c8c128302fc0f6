"""List the slices that hold one shard's documents, in the order in which to read them."""

from corpusmill.jobs.job import Job
from corpusmill.jobs.script import run
from corpusmill.shuffle.shard_files import write_shard
from corpusmill.stages.shuffle import ShardStage, files_for_shard, shard_number


def main(job: Job) -> None:
    (shard,) = job.names
    slices, account = files_for_shard(job.project, job.id), job.account(shard)
    account.keep(
        write_shard(job.output(job.paths.shard(shard)), job.paths.work_dir, slices, shard_number(job.project, shard))
    )
    print(f"{account.kept.documents:,} documents, {account.kept.bytes:,} bytes")


if __name__ == "__main__":
    run(ShardStage(), main)
