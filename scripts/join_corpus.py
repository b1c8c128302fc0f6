"""Join the sources' document-per-line files, in the order of the config."""

from corpusmill.engine.running import RunningJob
from corpusmill.outputs.common.joining import join_files


def main(job: RunningJob) -> None:
    join_files([source.file() for source in job.needs()], job.output())
