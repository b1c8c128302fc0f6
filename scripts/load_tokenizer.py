"""Load the tokenizer from files or the Hugging Face Hub, converting it where needed."""

from pathlib import Path

from corpusmill.jobs.job import Job
from corpusmill.jobs.script import run
from corpusmill.stages.tokenizer import LoadTokenizerStage
from corpusmill.tokenizer import folder
from corpusmill.tokenizer.locate import is_hub_name
from corpusmill.tokenizer.setup import Setup


def main(job: Job) -> None:
    name, setup = str(job.config.tokenizer.load), Setup(job.config)
    bundle = setup.load()
    facts = folder.save(bundle, job.paths, job.output, fast=job.config.tokenizer.encoder == "auto")
    facts.loaded = name if is_hub_name(name) else Path(name).name
    job.record(facts)
    job.warn(*folder.warnings_of(bundle, facts))
    print(folder.describe(facts))
    for setting in setup.without_effect():
        job.warn(f"`tokenizer.{setting}` has no effect on a tokenizer that is loaded as it is. Remove the setting.")


if __name__ == "__main__":
    run(LoadTokenizerStage(), main)
