"""Tokenize one shard into Megatron's `.bin` and `.idx`."""

from corpusmill.jobs.job import Job
from corpusmill.jobs.script import run
from corpusmill.outputs.megatron import write_dataset
from corpusmill.outputs.shard import InputShard
from corpusmill.stages.outputs.megatron import TokenizeStage, dataset_file
from corpusmill.tokenizer.encoder import open_encoder


def main(job: Job) -> None:
    (shard,) = job.names
    stage, encoder = TokenizeStage(), open_encoder(job.paths)
    stage.check_width(job.project, encoder.vocab_size)
    documents = InputShard(job.paths.shard(shard), job.account(shard), job.scratch)
    tokens = job.output(dataset_file(job.project, shard, ".bin"))
    index = job.output(dataset_file(job.project, shard, ".idx"))
    job.record(write_dataset(documents, encoder, stage.options(job.project), tokens, index, job.scratch))


if __name__ == "__main__":
    run(TokenizeStage(), main)
