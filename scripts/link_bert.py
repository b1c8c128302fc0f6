"""Give each split of BERT's TFRecords a folder of links."""

from pathlib import Path

from corpusmill.corpus.shards import split_of
from corpusmill.jobs.job import Job
from corpusmill.jobs.script import run
from corpusmill.outputs.facts import ExampleFacts
from corpusmill.stages.outputs.bert import LinkBertStage


def main(job: Job) -> None:
    try:
        (job.scratch / "trial").symlink_to(".")
    except OSError as error:
        job.warn(f"bert_splits/ is left out, since this file system has no links: {error.strerror}.")
        return
    for shard in job.project.shards():
        maker = job.project.ledger("bert", shard)
        for length, examples in maker.facts(ExampleFacts).lengths.items():
            folder = LinkBertStage().split_folder(job.project, length, split_of(shard))
            job.link(folder / Path(examples.file).name, maker, examples.file)


if __name__ == "__main__":
    run(LinkBertStage(), main)
