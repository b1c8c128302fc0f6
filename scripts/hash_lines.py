"""Hash the lines of one part's documents, for `common_lines` to count."""

from corpusmill.clean.facts import HashLinesFacts
from corpusmill.clean.lines import hash_lines
from corpusmill.jobs.job import Job
from corpusmill.jobs.script import run
from corpusmill.stages.lines import HashLinesStage


def main(job: Job) -> None:
    rows, lines = hash_lines(
        job.paths.part("extract", *job.names), job.output(job.paths.part("hash_lines", *job.names))
    )
    job.record(HashLinesFacts(rows, lines))
    print(f"hashed {lines:,} lines of {rows:,} records")


if __name__ == "__main__":
    run(HashLinesStage(), main)
