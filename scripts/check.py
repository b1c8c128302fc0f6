"""In a large run, read a share of the deliverables back, to spare `verify` that work."""

from corpusmill.engine.running import RunningJob
from corpusmill.report.files import read_back


def main(job: RunningJob) -> None:
    read_back(job, job.needs())
    print(f"read back the files of {len(job.ledger.needs):,} jobs")
