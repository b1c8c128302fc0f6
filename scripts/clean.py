"""Repair the text of one part, then hash and measure it. Nothing is dropped here: `concatenate` judges."""

from corpusmill.clean.cleaner import clean_part
from corpusmill.jobs.job import Job
from corpusmill.jobs.script import run
from corpusmill.stages.clean import CleanStage, cleaning_of


def main(job: Job) -> None:
    source, part = job.names
    account = job.account(source)
    extracted, cleaned = job.paths.part("extract", source, part), job.paths.part("clean", source, part)
    facts = clean_part(cleaning_of(job.project, source), extracted, cleaned, job.output, account)
    job.record(facts)
    print(f"measured {account.kept.documents:,} documents, and repaired {facts.repairs.get('documents', 0):,}")


if __name__ == "__main__":
    run(CleanStage(), main)
