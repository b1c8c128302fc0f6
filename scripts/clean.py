"""Repair the text of one part, then hash and measure it. Nothing is dropped here: `concatenate` judges."""

import pyarrow as pa

from corpusmill.clean.cleaner import Cleaner
from corpusmill.corpus.accounts import Tally
from corpusmill.corpus.tables import PART, TableWriter, id_words, read_batches
from corpusmill.jobs.job import Job
from corpusmill.jobs.script import run
from corpusmill.stages.clean import CleanStage, cleaning_of
from corpusmill.text.arrays import text_sizes


def live(batch: pa.RecordBatch) -> Tally:
    kept = text_sizes(batch["dropped"]) == 0
    return Tally.of(id_words(batch["id"])[kept], text_sizes(batch["text"])[kept])


def main(job: Job) -> None:
    source, part = job.names
    account = job.ledger.account(source)
    cleaner = Cleaner(cleaning_of(job.project, source), source, job.paths)

    def clean(batch: pa.RecordBatch) -> pa.RecordBatch:
        account.read += live(batch)
        return cleaner.clean(batch)

    schema = cleaner.clean(pa.RecordBatch.from_pylist([], PART)).schema
    with TableWriter(job.output(job.paths.part("clean", source, part)), schema) as writer:
        for batch in map(clean, read_batches(job.paths.part("extract", source, part))):
            account.kept += live(batch)
            writer.write_batch(batch)

    job.ledger.notes["repairs"] = dict(cleaner.repairs)
    print(f"measured {account.kept.documents:,} documents, and repaired {cleaner.repairs['documents']:,}")


if __name__ == "__main__":
    run(CleanStage(), main)
