"""Tokenize one shard into its piece of nanoGPT's file."""

from corpusmill.jobs.job import Job
from corpusmill.jobs.script import run
from corpusmill.outputs.flat import write_tokens
from corpusmill.outputs.shard import InputShard
from corpusmill.stages.outputs.flat import NanogptStage
from corpusmill.tokenizer.encoder import open_encoder


def main(job: Job) -> None:
    (shard,) = job.names
    encoder = open_encoder(job.paths)
    NanogptStage().check_width(job.project, encoder.vocab_size)
    documents = InputShard(job.paths.shard(shard), job.account(shard), job.scratch)
    with job.output(job.paths.work("nanogpt", shard, suffix=".bin")).open("wb") as file:
        job.record(write_tokens(documents, encoder, file))


if __name__ == "__main__":
    run(NanogptStage(), main)
