"""List the Megatron datasets for `--per-split-data-args-path`."""

from corpusmill.jobs.job import Job
from corpusmill.jobs.script import run
from corpusmill.stages.outputs.megatron import DataArgsStage
from corpusmill.stages.outputs.megatron_flags import write_blends


def main(job: Job) -> None:
    prefixes = DataArgsStage().prefixes(job.project)
    write_blends(prefixes, job.output(job.paths.deliverable("megatron", "data_args.json")))
    print(", ".join(f"{len(names or ())} for {split}" for split, names in prefixes.items()))


if __name__ == "__main__":
    run(DataArgsStage(), main)
