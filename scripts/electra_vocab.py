"""Put the vocabulary where ELECTRA's trainer looks for it."""

import shutil

from corpusmill.jobs.job import Job
from corpusmill.jobs.script import run
from corpusmill.stages.outputs.electra import ElectraVocabStage


def main(job: Job) -> None:
    shutil.copyfile(job.paths.tokenizer / "vocab.txt", job.output(job.paths.deliverable("electra", "vocab.txt")))


if __name__ == "__main__":
    run(ElectraVocabStage(), main)
