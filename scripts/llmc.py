"""Tokenize one shard into a token file for llm.c."""

from corpusmill.jobs.job import Job
from corpusmill.jobs.script import run
from corpusmill.outputs.flat import check_llmc_size, llmc_header, write_tokens
from corpusmill.outputs.plain_tokens import LLMC_HEADER_BYTES
from corpusmill.stages.outputs.llmc import LlmcStage


def main(job: Job) -> None:
    (shard,) = job.names
    with job.output(LlmcStage().file(job.project, shard)).open("wb") as file:
        file.seek(LLMC_HEADER_BYTES)
        facts = write_tokens(LlmcStage().tokens(job), file, delimiter_first=True)
        check_llmc_size(facts.dtype, facts.tokens)
        file.seek(0)
        file.write(llmc_header(facts.dtype, facts.tokens))
    job.record(facts)


if __name__ == "__main__":
    run(LlmcStage(), main)
