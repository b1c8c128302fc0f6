"""Find the documents of one part that the lists under `remove` name, whether they were kept or not."""

import numpy as np

from corpusmill.corpus.parts import read_part
from corpusmill.jobs.job import Job
from corpusmill.jobs.script import run
from corpusmill.shuffle.listed import Matcher
from corpusmill.shuffle.takedown import LISTED
from corpusmill.stages.removal import LookupStage, entries_of, url_field


def main(job: Job) -> None:
    source, part = job.names
    id_field = job.config.sources[source].id_field
    matcher = Matcher(entries_of(job.project), source, id_field, url_field(job.project, source))
    start, found = 0, []
    for batch in read_part(job.paths.part("clean", source, part), ["id", "meta"]):
        matches = map(matcher.entries_of, batch["id"].to_pylist(), batch["meta"].to_pylist())
        found += [(row, entry) for row, entries in enumerate(matches, start) for entry in sorted(entries)]
        start += len(batch)
    job.output(job.paths.listed(source, part)).write_bytes(np.array(found, LISTED).tobytes())
    print(f"{len(found):,} matches among {start:,} documents")


if __name__ == "__main__":
    run(LookupStage(), main)
