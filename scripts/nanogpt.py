"""Tokenize one shard into its piece of nanoGPT's file."""

from corpusmill.jobs.job import Job
from corpusmill.jobs.script import run
from corpusmill.outputs.flat import write_tokens
from corpusmill.stages.outputs.nanogpt import NanogptStage


def main(job: Job) -> None:
    (shard,) = job.names
    tokens = NanogptStage().tokens(job)
    NanogptStage().check_width(job.project, tokens.vocab_size)
    with job.output(job.paths.work("nanogpt", shard, suffix=".bin")).open("wb") as file:
        job.record(write_tokens(tokens, file))


if __name__ == "__main__":
    run(NanogptStage(), main)
