"""Find and verify the similar pairs that one group of MinHash bands brings together, across all sources."""

from corpusmill.dedup.bands import bands_for, similar_pairs
from corpusmill.dedup.corpus import Corpus
from corpusmill.jobs.job import Job
from corpusmill.jobs.script import run
from corpusmill.stages.dedup import BandsStage, matches_file


def main(job: Job) -> None:
    (group,) = job.names
    bands = bands_for(job.config.dedup.threshold)[int(group) :: job.config.dedup.band_jobs]
    matched = 0
    with job.output(matches_file(job.paths, group)).open("wb") as file:
        for found in similar_pairs(job, Corpus(job.project), bands):
            file.write(found.tobytes())
            matched += len(set(found["row"].tolist()))
    # `dedup` requests its memory from this count.
    job.ledger.notes["matched"] = matched
    print(f"{len(bands)} bands matched {matched:,} documents with earlier ones")


if __name__ == "__main__":
    run(BandsStage(), main)
