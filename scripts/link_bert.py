"""Give each split of BERT's TFRecords a folder of links."""

from corpusmill.engine.running import RunningJob
from corpusmill.outputs.bert.stages import link_of
from corpusmill.outputs.common.facts import ExampleFacts


def main(job: RunningJob) -> None:
    try:
        (job.scratch / "trial").symlink_to(".")
    except OSError as error:
        job.warn(f"bert_splits/ is left out, since this file system has no links: {error.strerror}.")
        return
    for maker in job.needs():
        for length, examples in maker.facts(ExampleFacts).lengths.items():
            job.link(link_of(job, length, maker.shard), maker.ledger, examples.file)
