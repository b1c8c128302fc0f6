"""Check that the parts scattered just what the layout chose, and list the scratch files that hold any of it."""

from corpusmill.jobs.job import Job
from corpusmill.jobs.script import run
from corpusmill.report.accounts import require_same
from corpusmill.shuffle.facts import GatherFacts
from corpusmill.stages.shuffle import GatherStage


def main(job: Job) -> None:
    filled = []
    for scatter in job.project.each_part("scatter"):
        source = scatter.names[0]
        account = job.project.ledger(scatter.stage, *scatter.names).account(source)
        job.account(source).add(account)
        if account.kept.documents:
            filled.append(str(scatter))
    for source, chosen in job.project.ledger("layout").accounts.items():
        require_same(source, "layout", chosen.kept + chosen.repeated, "scatter", job.account(source).kept)
    job.record(GatherFacts(filled))
    print(f"{len(filled)} scratch files")


if __name__ == "__main__":
    run(GatherStage(), main)
