"""Index the n-grams of the evaluation files that `dedup.decontaminate` names."""

import numpy as np

from corpusmill.dedup.evalfiles import evaluation_texts
from corpusmill.dedup.facts import EvalNgramsFacts
from corpusmill.dedup.overlap import ngrams_of
from corpusmill.jobs.job import Job
from corpusmill.jobs.script import run
from corpusmill.stages.dedup import EvalNgramsStage, evaluation_files_of


def main(job: Job) -> None:
    size = job.config.dedup.decontaminate_ngram
    by_file = {name: ngrams_of(evaluation_texts(path), size) for name, path in evaluation_files_of(job.project).items()}
    counts = {name: len(ngrams) for name, ngrams in by_file.items()}
    job.record(EvalNgramsFacts(counts))
    for name in (name for name, count in counts.items() if not count):
        job.warn(
            f"The evaluation file {name} has no text of {size} words, so it can match no document. "
            "Lower `dedup.decontaminate_ngram` if it should."
        )

    hashes = np.concatenate([by_file.pop(name) for name in counts])
    files = np.repeat(np.arange(len(counts), dtype=np.uint32), list(counts.values()))
    order = np.argsort(hashes, kind="stable")
    np.save(job.output(job.paths.ngrams("hashes")), hashes[order])
    np.save(job.output(job.paths.ngrams("files")), files[order])
    print(f"indexed {len(hashes):,} {size}-grams of {len(counts)} files")


if __name__ == "__main__":
    run(EvalNgramsStage(), main)
