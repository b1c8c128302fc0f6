"""List the documents of one part that share an n-gram with an evaluation file. `dedup` drops them."""

import numpy as np

from corpusmill.base.integrity import open_checked
from corpusmill.corpus.parts import read_part
from corpusmill.dedup.overlap import NgramIndex
from corpusmill.jobs.job import Job
from corpusmill.jobs.script import run
from corpusmill.stages.dedup import OverlapStage


def main(job: Job) -> None:
    with open_checked(job.paths.ngrams("hashes")) as hashes, open_checked(job.paths.ngrams("files")) as files:
        index = NgramIndex(np.load(hashes), np.load(files), job.config.dedup.decontaminate_ngram)
    rows = found = 0
    with job.output(job.paths.overlap(*job.names)).open("wb") as file:
        for batch in read_part(job.paths.part("clean", *job.names), ["text"]):
            hits = index.hits(batch["text"], rows)
            file.write(hits.tobytes())
            rows += len(batch)
            found += len(set(hits["row"].tolist()))
    print(f"{found:,} of {rows:,} documents overlap with evaluation files")


if __name__ == "__main__":
    run(OverlapStage(), main)
