"""Join one split's tokens into the single file that nanoGPT reads."""

from corpusmill.engine.running import RunningJob
from corpusmill.outputs.common.facts import TokenFileFacts
from corpusmill.outputs.common.joining import join_files, joined_facts


def main(job: RunningJob) -> None:
    job.record(joined_facts([piece.facts(TokenFileFacts) for piece in job.needs()]))
    join_files([piece.file() for piece in job.needs()], job.output())
