"""Tokenize one shard into Nanotron's `.ds`, with its index and metadata."""

from corpusmill.jobs.job import Job
from corpusmill.jobs.script import run
from corpusmill.outputs.flat import nanotron_metadata, write_tokens
from corpusmill.stages.outputs.nanotron import NanotronStage


def main(job: Job) -> None:
    (shard,) = job.names
    tokens, index, metadata = (
        job.output(NanotronStage().file(job.project, shard, extension))
        for extension in (".ds", ".ds.index", ".ds.metadata")
    )
    with tokens.open("wb") as file, index.open("wb") as ends:
        facts = write_tokens(NanotronStage().tokens(job), file, ends=ends)
    metadata.write_text(nanotron_metadata(facts))
    job.record(facts)


if __name__ == "__main__":
    run(NanotronStage(), main)
