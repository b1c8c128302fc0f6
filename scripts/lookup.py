"""Find the documents of one part that the lists under `remove` name, whether they were kept or not."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa

from corpusmill.clean.judge import unjudged_rows
from corpusmill.corpus.parts import part_groups, read_measured
from corpusmill.dedup.minhash import write_signatures
from corpusmill.jobs.job import Job
from corpusmill.jobs.script import run
from corpusmill.shuffle.takedown import LISTED
from corpusmill.stages.removal import LookupStage, entries_of, matcher_for
from corpusmill.steps.batches import Measured
from corpusmill.text.numbers import Ints, among


def main(job: Job) -> None:
    source, part = job.names
    matcher, cleaned = matcher_for(entries_of(job.project), job.project, source), job.paths.part("clean", source, part)
    start, found = 0, []
    for batch in read_measured(cleaned, ["title", "meta"]):
        found += [(start + place, entry) for place, entry in matcher.matches(batch, unjudged_rows(Measured(batch)))]
        start += len(batch)
    listed = np.array(found, LISTED)
    listed.tofile(job.output(job.paths.listed(source, part)))
    signatures = job.output(job.paths.listed_signatures(source, part))
    write_signatures(texts_of(cleaned, np.unique(listed["row"])), job.config.dedup.ngram, signatures)
    print(f"{len(found):,} matches among {start:,} documents")


def texts_of(cleaned: Path, rows: Ints) -> Iterator[pa.Array]:
    for group in part_groups(cleaned):
        if (wanted := among(np.arange(group.rows.start, group.rows.stop), rows)).any():
            yield group.read(["text"], wanted)["text"]


if __name__ == "__main__":
    run(LookupStage(), main)
