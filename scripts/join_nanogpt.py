"""Join one split's tokens into the single file that nanoGPT reads."""

from corpusmill.jobs.job import Job
from corpusmill.jobs.script import run
from corpusmill.outputs.facts import TokenFileFacts
from corpusmill.outputs.joining import join_files, joined_facts
from corpusmill.stages.outputs.flat import SHORT
from corpusmill.stages.outputs.nanogpt import JoinNanogptStage


def main(job: Job) -> None:
    (split,) = job.names
    shards = job.project.shards(split)
    job.record(joined_facts([job.project.ledger("nanogpt", shard).facts(TokenFileFacts) for shard in shards]))
    pieces = [job.paths.work("nanogpt", shard, suffix=".bin") for shard in shards]
    join_files(pieces, job.output(job.paths.deliverable("nanogpt", f"{SHORT.word(split)}.bin")))


if __name__ == "__main__":
    run(JoinNanogptStage(), main)
