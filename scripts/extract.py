"""Read one part of a source into a table with a row for every record, the dropped and the bad ones too."""

from contextlib import closing

from corpusmill.corpus.parts import ExtractedWriter
from corpusmill.jobs.job import Job
from corpusmill.jobs.script import run
from corpusmill.reading.context import Reading
from corpusmill.reading.facts import ExtractFacts
from corpusmill.reading.formats import reader_class
from corpusmill.reading.pieces import read_pieces_of
from corpusmill.reading.rows import Rows
from corpusmill.reading.summary import BadRecords, findings_of, warnings_of
from corpusmill.stages.reading import ExtractStage


def main(job: Job) -> None:
    source, part = job.names
    reading = Reading(job.config.sources[source], job.scratch)
    reader = reader_class(reading.source.format)(reading)
    bad = BadRecords(lambda: job.output(job.paths.bad_records(source, part)))

    writer = ExtractedWriter(job.paths.part("extract", source, part), job.output)
    with closing(writer), closing(bad), closing(reader):
        rows = Rows(source, reading.source.keep_fields, writer.write, bad.save, reading.source.id_field)
        for piece, blocks in read_pieces_of(job.paths, source, part, reader):
            if piece.meta != rows.file_meta:
                reader.flush(rows)
                rows.file_meta = piece.meta
            for block in blocks:
                reader.parse(block, rows)
        reader.flush(rows)
        rows.flush()

    if rows.without_id:
        reading.counts["ids"]["missing"] = rows.without_id
    account, found = job.account(source), findings_of(reading)
    account.add(rows.account)
    job.record(ExtractFacts(found.counts, found.damaged, bad.places, has_paths=reading.source.format == "text"))
    job.warn(*warnings_of(source, reading))
    print(f"read {account.read.documents:,} records, kept {account.kept.documents:,}")


if __name__ == "__main__":
    run(ExtractStage(), main)
