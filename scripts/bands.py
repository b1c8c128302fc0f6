"""Find and verify the similar pairs that one group of MinHash bands brings together, across all sources."""

from corpusmill.dedup.bands import bands_for, similar_pairs
from corpusmill.dedup.facts import BandsFacts
from corpusmill.dedup.indexes import corpus_of
from corpusmill.engine.running import RunningJob


def main(job: RunningJob) -> None:
    settings = job.config.dedup
    bands = bands_for(settings.threshold)[int(job.group) :: settings.band_jobs]
    matched = 0
    with job.output().open("wb") as file:
        for found in similar_pairs(corpus_of(job.project), bands, settings.threshold, job.scratch, job.buffer_bytes):
            file.write(found.tobytes())
            matched += len(set(found["row"].tolist()))
    job.record(BandsFacts(matched))
    print(f"{len(bands)} bands matched {matched:,} documents with earlier ones")
