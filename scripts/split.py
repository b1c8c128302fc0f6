"""Rewrite a source's large files that cannot be sought as chunks, so that many jobs can share them."""

from pathlib import Path

from corpusmill.jobs.job import Job
from corpusmill.jobs.script import run
from corpusmill.reading.listing import all_files
from corpusmill.reading.pieces import chunk_path
from corpusmill.reading.probe import check_first_records
from corpusmill.reading.splitting import part_bytes, reading_for, split_file, to_split
from corpusmill.reading.summary import note_findings
from corpusmill.stages.reading import SplitStage


def main(job: Job) -> None:
    (source,) = job.names
    files = all_files(job.project, source).files
    reading = reading_for(job.project, source, job.scratch)
    large = to_split(job.project, source, files)
    if large:
        check_first_records(source, reading.source, files, job.scratch)

    def output(chunk: str) -> Path:
        return job.output(chunk_path(job.paths, source, chunk))

    chunks = job.ledger.notes["chunks"] = {}
    for file, shape in large:
        chunks[file.name] = split_file(file, shape, reading, part_bytes(job.project), output)
        print(f"{file.name}: {len(chunks[file.name]):,} chunks")
    note_findings(job, reading)
    print(f"{len(large):,} of {len(files):,} files had to be split")


if __name__ == "__main__":
    run(SplitStage(), main)
