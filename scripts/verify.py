"""Fail the run unless the ledgers balance and every deliverable reads back as it was written."""

from collections import defaultdict

from corpusmill.base.paths import is_work_file
from corpusmill.jobs.history import ancestry, by_stage, with_helpers
from corpusmill.jobs.job import Job
from corpusmill.jobs.script import run
from corpusmill.report.accounts import check_accounts
from corpusmill.report.files import checksums, manifest, read_back
from corpusmill.report.leftovers import prune
from corpusmill.stages.report import VerifyFacts, VerifyStage


def main(job: Job) -> None:
    ledgers = ancestry(job.project, job.ledger.needs)
    check_accounts(job.project, by_stage(ledgers))

    sums = checksums(ledgers.values())
    checked = {need for helper in job.helpers() for need in helper.needs.items()}
    read_back(
        job.project,
        {it: ledger for it, ledger in ledgers.items() if (ledger.job, ledger.stamp) not in checked},
        job.threads,
    )
    job.output(job.paths.manifest).write_text(manifest(sums), encoding="utf-8")
    print(f"{len(ledgers):,} ledgers balance, and {len(sums):,} files read back")

    live = with_helpers(job.project, ledgers | {job.id: job.ledger})
    del live[job.id]
    deleted = defaultdict(list)
    for name in prune(job.project, live):
        print(f"removed {name}, which this config does not produce")
        if not is_work_file(name) and name != job.paths.manifest.name:
            deleted[name.partition("/")[0]].append(name)
    job.record(VerifyFacts({f"{folder}/" if them[1:] else them[0]: len(them) for folder, them in deleted.items()}))


if __name__ == "__main__":
    run(VerifyStage(), main)
