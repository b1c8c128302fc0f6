"""Tokenize one shard into Megatron's `.bin` and `.idx`."""

from corpusmill.jobs.job import Job
from corpusmill.jobs.script import run
from corpusmill.outputs.megatron import IndexWriter, document_frame, token_dtype
from corpusmill.outputs.tokens import encode_shard
from corpusmill.stages.outputs.megatron import TokenizeStage, dataset_file
from corpusmill.tokenizer.encoder import open_encoder


def main(job: Job) -> None:
    (shard,) = job.names
    stage, encoder = TokenizeStage(), open_encoder(job.paths)
    stage.check_width(job.project, encoder.vocab_size)
    options = stage.options(job.project)
    dtype, frame = token_dtype(options, encoder.vocab_size), document_frame(options, encoder)
    index = IndexWriter(dtype, job.scratch)
    with job.output(dataset_file(job.project, shard, ".bin")).open("wb") as tokens:
        for encoded in encode_shard(job, encoder, by_sentence=options.split_sentences, added=frame.size):
            index.add(frame.write(encoded, tokens, dtype), encoded.sequences)
    index.finish(job.output(dataset_file(job.project, shard, ".idx")))
    job.ledger.notes |= {"dtype": dtype, "eod_id": frame.after}


if __name__ == "__main__":
    run(TokenizeStage(), main)
