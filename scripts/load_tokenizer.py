"""Load the tokenizer from files or the Hugging Face Hub, converting it where needed."""

from pathlib import Path

from corpusmill.jobs.job import Job
from corpusmill.jobs.script import run
from corpusmill.stages.tokenizer import LoadTokenizer
from corpusmill.tokenizer import folder
from corpusmill.tokenizer.locate import is_hub_name
from corpusmill.tokenizer.setup import Setup


def main(job: Job) -> None:
    name = str(job.config.tokenizer.load)
    job.ledger.notes["loaded"] = name if is_hub_name(name) else Path(name).name
    folder.publish(job, Setup(job.config).load())


if __name__ == "__main__":
    run(LoadTokenizer(), main)
