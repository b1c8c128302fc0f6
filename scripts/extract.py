"""Read one part of a source into a table with a row for every record, the dropped and the bad ones too."""

from contextlib import closing

from corpusmill.corpus import tables
from corpusmill.jobs.job import Job
from corpusmill.jobs.script import run
from corpusmill.reading.context import Reading
from corpusmill.reading.formats import reader_class
from corpusmill.reading.pieces import read_part
from corpusmill.reading.rows import Rows
from corpusmill.reading.summary import BadRecords, note_findings
from corpusmill.stages.reading import ExtractStage


def main(job: Job) -> None:
    source, part = job.names
    reading = Reading(job.config.sources[source], job.scratch)
    reader = reader_class(reading.source.format)(reading)
    output = job.output(job.paths.part("extract", source, part))

    with tables.TableWriter(output, tables.PART) as table, closing(BadRecords(job)) as bad:
        rows = Rows(source, reading.source.keep_fields, table.write_batch, bad.save)
        for piece, blocks in read_part(job.project, source, part, reader):
            rows.file_meta = piece.meta
            for block in blocks:
                reader.parse(block, rows)
        rows.flush()

    account = job.ledger.accounts[source] = rows.account
    note_findings(job, reading)
    print(f"read {account.read.documents:,} records, kept {account.kept.documents:,}")


if __name__ == "__main__":
    run(ExtractStage(), main)
