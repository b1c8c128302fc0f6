"""Rewrite a source's large files that cannot be sought as chunks, so that many jobs can share them."""

from pathlib import Path

from corpusmill.download.receipt import check_download
from corpusmill.engine.running import RunningJob
from corpusmill.reading.facts import SplitFacts
from corpusmill.reading.inputs import files_of
from corpusmill.reading.probe import check_first_records
from corpusmill.reading.source_files import suspecting_the_cache
from corpusmill.reading.splitting import reading_for, sampled_files, split_file, to_split
from corpusmill.reading.summary import findings_of, warnings_of


def main(job: RunningJob) -> None:
    source = job.source
    settings, part_bytes = job.config.sources[source], job.config.part_bytes
    inputs = files_of(job.project, source)
    files = inputs.files
    with suspecting_the_cache(files):
        sampled = sampled_files(inputs.found, settings, part_bytes)
        sampled = [(file, shape) for file, shape in sampled if not file.held_out_in]
        for file, _ in sampled:
            if not file.origin:
                check_download(file.path, file.sha256)
        large = to_split(sampled, part_bytes)
        if large:
            check_first_records(source, settings, files, job.scratch)

    def output(chunk: str) -> Path:
        return job.output("chunk", chunk=chunk)

    reading, chunks = reading_for(settings, part_bytes, job.scratch), {}
    for file, shape in large:
        chunks[file.name] = split_file(file, shape, reading, part_bytes, output)
        print(f"{file.name}: {len(chunks[file.name]):,} chunks")
    found = findings_of(reading)
    job.record(SplitFacts(found.counts, found.damaged, chunks))
    job.warn(*warnings_of(reading))
    print(f"{len(large):,} of {len(files):,} files had to be split")
