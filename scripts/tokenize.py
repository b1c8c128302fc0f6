"""Tokenize one shard into Megatron's `.bin` and `.idx`."""

from corpusmill.engine.running import RunningJob
from corpusmill.outputs.common.shard import input_shard
from corpusmill.outputs.megatron.dataset import write_dataset
from corpusmill.outputs.megatron.settings import Megatron
from corpusmill.tokenizer.encoder import open_encoder


def main(job: RunningJob) -> None:
    options, encoder = job.config.outputs.of(Megatron), open_encoder(job.paths)
    options.require_room_for(encoder.vocab_size)
    tokens, index = job.output("tokens"), job.output("index")
    job.record(write_dataset(input_shard(job), encoder, options, tokens, index, job.scratch))
