"""In a large run, read a share of the deliverables back, to spare `verify` that work."""

from corpusmill.base.paths import JobId
from corpusmill.jobs.job import Job
from corpusmill.jobs.script import run
from corpusmill.report.files import read_back
from corpusmill.stages.report import CheckStage


def main(job: Job) -> None:
    needs = map(JobId.parse, job.ledger.needs)
    read_back(job.project, {need: job.project.ledger(need.stage, *need.names) for need in needs}, job.threads)
    print(f"read back the files of {len(job.ledger.needs):,} jobs")


if __name__ == "__main__":
    run(CheckStage(), main)
