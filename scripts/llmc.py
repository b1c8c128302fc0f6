"""Tokenize one shard into a token file for llm.c."""

from corpusmill.jobs.job import Job
from corpusmill.jobs.script import run
from corpusmill.outputs.flat import LLMC_HEADER_BYTES, llmc_header, write_tokens
from corpusmill.outputs.shard import InputShard
from corpusmill.stages.outputs.flat import LlmcStage
from corpusmill.tokenizer.encoder import open_encoder


def main(job: Job) -> None:
    (shard,) = job.names
    documents = InputShard(job.paths.shard(shard), job.account(shard), job.scratch)
    with job.output(LlmcStage().file(job.project, shard)).open("wb") as file:
        file.seek(LLMC_HEADER_BYTES)
        facts = write_tokens(documents, open_encoder(job.paths), file, delimiter_first=True)
        file.seek(0)
        file.write(llmc_header(facts.dtype, facts.tokens))
    job.record(facts)


if __name__ == "__main__":
    run(LlmcStage(), main)
