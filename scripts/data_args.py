"""List the Megatron datasets and their weights for `--per-split-data-args-path`."""

from corpusmill.jobs.job import Job
from corpusmill.jobs.script import run
from corpusmill.stages.outputs.megatron import DataArgsStage
from corpusmill.stages.outputs.megatron_flags import write_blends


def main(job: Job) -> None:
    write_blends(DataArgsStage().blends(job.project), job.output(job.paths.deliverable("megatron", "data_args.json")))


if __name__ == "__main__":
    run(DataArgsStage(), main)
