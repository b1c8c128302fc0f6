"""What `clean` does to a part: every rewrite of the text, and every measurement that a filter needs."""

from collections import Counter
from pathlib import Path

import numpy as np
import pyarrow as pa

from corpusmill.clean.cleaning import Cleaning
from corpusmill.clean.facts import CleanFacts
from corpusmill.corpus.accounts import Account, Tally
from corpusmill.corpus.tables import PART, TableWriter, id_words, read_batches
from corpusmill.steps.batches import Draft
from corpusmill.text.arrays import text_sizes
from corpusmill.text.hashing import text_hashes


def clean_part(cleaning: Cleaning, extracted: Path, cleaned: Path, account: Account) -> CleanFacts:
    schema = clean_batch(cleaning, pa.RecordBatch.from_pylist([], PART)).schema

    facts = CleanFacts(repairs={})

    def counted(batch: pa.RecordBatch) -> pa.RecordBatch:
        account.read += _live(batch)
        fields = sum(text_sizes(batch[name]).astype(np.int64) for name in ("file", "title", "meta"))
        facts.field_bytes += int(np.sum(fields))
        facts.largest_fields = max(facts.largest_fields, int(np.max(fields)))
        return clean_batch(cleaning, batch)

    with TableWriter(cleaned, schema) as writer:
        # Through `map`, so that the batch as read is not held while its cleaned copy is written.
        for batch in map(counted, read_batches(extracted)):
            account.kept += _live(batch)
            writer.write_batch(batch)
    facts.repairs = dict(sum((step.changes() for step in cleaning.steps), Counter[str]()))
    return facts


def clean_batch(cleaning: Cleaning, batch: pa.RecordBatch) -> pa.RecordBatch:
    """The batch with its final text, its `hash` and `bytes`, a hash of the text `as_read`, and the steps' columns."""
    draft = Draft(batch)
    for step in cleaning.steps:
        if not step.measures_final_text:
            step.apply(draft)
    draft.measure_waiting()
    texts = draft.stored_texts()
    draft.columns["hash"] = text_hashes(texts)
    unchanged = texts.equals(batch["text"])
    draft.columns["as_read"] = id_words(draft.columns["hash"] if unchanged else text_hashes(batch["text"]))[:, 0].copy()
    draft.columns["bytes"] = text_sizes(texts).astype(np.uint32)
    for step in cleaning.steps:
        if step.measures_final_text:
            step.apply(draft)
    draft.measure_waiting()
    as_read = {name: batch[name] for name in batch.schema.names}
    return pa.record_batch(as_read | {"text": texts} | draft.columns)


def _live(batch: pa.RecordBatch) -> Tally:
    kept = text_sizes(batch["dropped"]) == 0
    return Tally.of(id_words(batch["id"])[kept], text_sizes(batch["text"])[kept])
