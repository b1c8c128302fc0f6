"""Put the vocabulary where ELECTRA's trainer looks for it."""

import shutil

from corpusmill.engine.running import RunningJob
from corpusmill.tokenizer.files import builder


def main(job: RunningJob) -> None:
    shutil.copyfile(builder(job.project).file("other", name="vocab.txt"), job.output())
