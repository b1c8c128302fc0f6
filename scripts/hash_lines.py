"""Hash the lines of one part's documents, for `common_lines` to count."""

from corpusmill.clean.facts import HashLinesFacts
from corpusmill.clean.lines import hash_lines
from corpusmill.engine.running import RunningJob


def main(job: RunningJob) -> None:
    rows, lines = hash_lines(job.of("extract").file(), job.output())
    job.record(HashLinesFacts(rows, lines))
    print(f"hashed {lines:,} lines of {rows:,} records")
