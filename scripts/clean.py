"""Repair the text of one part, then hash and measure it. Nothing is dropped here: `concatenate` judges."""

import numpy as np

from corpusmill.clean.cleaner import clean_part
from corpusmill.clean.facts import CommonLinesFacts
from corpusmill.clean.sources import language_model_of, model_file, new_cleaning
from corpusmill.clean.steps.language import Language
from corpusmill.clean.steps.lines import CommonLines
from corpusmill.corpus.arrays import read_records
from corpusmill.engine.running import RunningJob


def main(job: RunningJob) -> None:
    source, account = job.source, job.account(job.source)
    cleaning = new_cleaning(job.project, source)
    if (lines := cleaning.step(CommonLines)).is_on:
        span = job.of("common_lines").facts(CommonLinesFacts).spans[job.part]
        lines.common = read_records(job.of("common_lines").file(), np.dtype("<u8"), *span)
    if model := language_model_of(job.project, source):
        cleaning.step(Language).model_file = model_file(job.project, model)
    facts = clean_part(cleaning, job.of("extract").file(), job.file(), job.in_place_of, account)
    job.record(facts)
    print(f"measured {account.kept.documents:,} documents, and repaired {facts.repairs.get('documents', 0):,}")
