"""List the sources' datasets, with the weights that give the mix."""

from corpusmill.jobs.job import Job
from corpusmill.jobs.script import run
from corpusmill.stages.outputs.by_source import SourceArgsStage
from corpusmill.stages.outputs.megatron_flags import write_blends

STAGE = SourceArgsStage()


def main(job: Job) -> None:
    write_blends(STAGE.blends(job.project), job.output(STAGE.file(job.project)))


if __name__ == "__main__":
    run(STAGE, main)
