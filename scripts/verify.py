"""Fail the run unless the ledgers balance and every deliverable reads back as it was written."""

from corpusmill.jobs.history import ancestry, by_stage
from corpusmill.jobs.job import Job
from corpusmill.jobs.script import run
from corpusmill.report.accounts import check_accounts
from corpusmill.report.files import check_files, checksums, manifest
from corpusmill.report.leftovers import prune
from corpusmill.stages import all_stages
from corpusmill.stages.report import VerifyStage


def main(job: Job) -> None:
    ledgers = ancestry(job.project, job.ledger.needs)
    check_accounts(job.project, by_stage(ledgers))

    sums = checksums(ledgers.values())
    check_files(job.paths.root, sums, job.threads)
    for finished, ledger in ledgers.items():
        all_stages()[finished.stage].verify(job.project, ledger)
    job.output(job.paths.manifest).write_text(manifest(sums), encoding="utf-8")
    print(f"{len(ledgers):,} ledgers balance, and {len(sums):,} files read back")

    for name in prune(job.project, ledgers):
        print(f"removed {name}, which this config does not produce")


if __name__ == "__main__":
    run(VerifyStage(), main)
