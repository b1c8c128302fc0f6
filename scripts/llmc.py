"""Tokenize one shard into a token file for llm.c."""

from corpusmill.engine.running import RunningJob
from corpusmill.outputs.common.donors import shard_tokens, usable_donor
from corpusmill.outputs.common.plain_tokens import write_tokens
from corpusmill.outputs.llmc.files import LLMC_HEADER_BYTES, check_llmc_size, llmc_header


def main(job: RunningJob) -> None:
    with job.output().open("wb") as file:
        file.seek(LLMC_HEADER_BYTES)
        facts = write_tokens(shard_tokens(job, usable_donor(job)), file, delimiter_first=True)
        check_llmc_size(facts.dtype, facts.tokens)
        file.seek(0)
        file.write(llmc_header(facts.dtype, facts.tokens))
    job.record(facts)
