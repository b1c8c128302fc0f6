"""Repair the text of one part, then hash and measure it. Nothing is dropped here: `concatenate` judges."""

import numpy as np

from corpusmill.clean.cleaner import clean_part
from corpusmill.clean.facts import CommonLinesFacts
from corpusmill.corpus.arrays import read_records
from corpusmill.jobs.job import Job
from corpusmill.jobs.script import run
from corpusmill.stages.clean import CleanStage, cleaning_of, language_model_of, model_file
from corpusmill.steps.language import Language
from corpusmill.steps.lines import CommonLines


def main(job: Job) -> None:
    source, part = job.names
    account = job.account(source)
    extracted, cleaned = job.paths.part("extract", source, part), job.paths.part("clean", source, part)
    cleaning = cleaning_of(job.project, source)
    if (lines := cleaning.step(CommonLines)).is_on:
        span = job.project.ledger("common_lines", source).facts(CommonLinesFacts).spans[part]
        lines.common = read_records(job.paths.common_lines(source), np.dtype("<u8"), *span)
    if model := language_model_of(job.project, source):
        cleaning.step(Language).model_file = model_file(job.project, model)
    facts = clean_part(cleaning, extracted, cleaned, job.output, account)
    job.record(facts)
    print(f"measured {account.kept.documents:,} documents, and repaired {facts.repairs.get('documents', 0):,}")


if __name__ == "__main__":
    run(CleanStage(), main)
