"""Find the documents of one part that the lists under `remove` name, whether they were kept or not."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa

from corpusmill.base.text.numbers import Ints, among
from corpusmill.clean.judge import unjudged_rows
from corpusmill.clean.steps.batches import Measured
from corpusmill.corpus.parts import part_groups, read_measured
from corpusmill.dedup.minhash import write_signatures
from corpusmill.engine.running import RunningJob
from corpusmill.shuffle.matching import matcher_for
from corpusmill.shuffle.takedown import LISTED
from corpusmill.shuffle.takedown_lists import entries_of


def main(job: RunningJob) -> None:
    matcher, cleaned = matcher_for(entries_of(job.project), job.project, job.source), job.of("clean").file()
    start, found = 0, []
    for batch in read_measured(cleaned, ["title", "meta"]):
        found += [(start + place, entry) for place, entry in matcher.matches(batch, unjudged_rows(Measured(batch)))]
        start += len(batch)
    listed = np.array(found, LISTED)
    listed.tofile(job.output())
    signatures = job.output("signatures")
    write_signatures(texts_of(cleaned, np.unique(listed["row"])), job.config.dedup.ngram, signatures)
    print(f"{len(found):,} matches among {start:,} documents")


def texts_of(cleaned: Path, rows: Ints) -> Iterator[pa.Array]:
    for group in part_groups(cleaned):
        if (wanted := among(np.arange(group.rows.start, group.rows.stop), rows)).any():
            yield group.read(["text"], wanted)["text"]
