"""Check that the parts scattered just what the layout chose, and list the scratch files that hold any of it."""

from corpusmill.jobs.job import Job
from corpusmill.jobs.script import run
from corpusmill.report.accounts import require_same
from corpusmill.stages.shuffle import GatherStage, scatter_jobs


def main(job: Job) -> None:
    filled = []
    for scatter in scatter_jobs(job.project):
        source = scatter.names[0]
        account = job.project.ledger(scatter.stage, *scatter.names).account(source)
        job.ledger.account(source).add(account)
        if account.kept.documents:
            filled.append(str(scatter))
    for source, chosen in job.project.ledger("layout").accounts.items():
        require_same(source, "layout", chosen.kept + chosen.repeated, "scatter", job.ledger.account(source).kept)
    job.ledger.notes["scattered"] = filled
    print(f"{len(filled)} scratch files")


if __name__ == "__main__":
    run(GatherStage(), main)
