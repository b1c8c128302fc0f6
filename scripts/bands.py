"""Find and verify the similar pairs that one group of MinHash bands brings together, across all sources."""

from corpusmill.dedup.bands import bands_for, similar_pairs
from corpusmill.dedup.facts import BandsFacts
from corpusmill.jobs.job import Job
from corpusmill.jobs.script import run
from corpusmill.stages.dedup import BandsStage, corpus_of


def main(job: Job) -> None:
    (group,) = job.names
    settings = job.config.dedup
    bands = bands_for(settings.threshold)[int(group) :: settings.band_jobs]
    matched = 0
    with job.output(job.paths.matches(group)).open("wb") as file:
        for found in similar_pairs(corpus_of(job.project), bands, settings.threshold, job.scratch, job.buffer_bytes):
            file.write(found.tobytes())
            matched += len(set(found["row"].tolist()))
    job.record(BandsFacts(matched))
    print(f"{len(bands)} bands matched {matched:,} documents with earlier ones")


if __name__ == "__main__":
    run(BandsStage(), main)
