"""Tokenize one shard into its piece of nanoGPT's file."""

from corpusmill.jobs.job import Job
from corpusmill.jobs.script import run
from corpusmill.outputs.flat import write_tokens
from corpusmill.stages.outputs.flat import NanogptStage
from corpusmill.tokenizer.encoder import open_encoder


def main(job: Job) -> None:
    encoder = open_encoder(job.paths)
    NanogptStage().check_width(job.project, encoder.vocab_size)
    with job.output(job.paths.work("nanogpt", *job.names, suffix=".bin")).open("wb") as file:
        write_tokens(job, encoder, file)


if __name__ == "__main__":
    run(NanogptStage(), main)
