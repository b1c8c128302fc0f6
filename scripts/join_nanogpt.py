"""Join one split's tokens into the single file that nanoGPT reads."""

from corpusmill.jobs.job import Job
from corpusmill.jobs.script import run
from corpusmill.outputs.joining import join_files, join_token_notes
from corpusmill.stages.outputs.flat import JoinNanogptStage, short_name


def main(job: Job) -> None:
    (split,) = job.names
    shards = job.project.shards(split)
    job.ledger.notes = join_token_notes([job.project.ledger("nanogpt", shard) for shard in shards])
    pieces = [job.paths.work("nanogpt", shard, suffix=".bin") for shard in shards]
    join_files(job, pieces, job.paths.deliverable("nanogpt", f"{short_name(split)}.bin"))


if __name__ == "__main__":
    run(JoinNanogptStage(), main)
