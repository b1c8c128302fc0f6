"""List the Megatron datasets for `--per-split-data-args-path`."""

import json

from corpusmill.jobs.job import Job
from corpusmill.jobs.script import run
from corpusmill.stages.outputs.megatron import DataArgsStage


def main(job: Job) -> None:
    prefixes = DataArgsStage().prefixes(job.project)
    # Escaped to ASCII, since Megatron opens the file in the locale's encoding.
    job.output(job.paths.deliverable("megatron", "data_args.json")).write_text(json.dumps(prefixes, indent=2) + "\n")
    print(", ".join(f"{len(names or ())} for {split}" for split, names in prefixes.items()))


if __name__ == "__main__":
    run(DataArgsStage(), main)
