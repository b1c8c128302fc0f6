"""Near-dedup: what it finds, its speed beside datatrove's MinHash, and its memory. Needs the `readers` group."""

import io
import os
import sys
from contextlib import redirect_stderr, redirect_stdout

import numpy as np
import xxhash
from cleaning import COST_COLUMNS, cost_rows, job_costs, megabytes, run_sections, timed
from corpus import read_jsonl, write_jsonl
from measure import ROOT, emptied, print_table

from corpusmill.dedup.facts import DedupFacts

sys.path.append(str(ROOT / "tests"))
from support.cleaning import Run, planted_pair, random_words

NEAR = {"clean": {"preset": "none"}, "dedup": {"method": "near"}}
STAGES = ["minhash", "bands", "dedup"]
PAIRS = 10_000


def planted(corpus):
    rng, found = np.random.default_rng(0), {}
    for similarity in (0.9, 0.8, 0.7, 0.6, 0.5):
        texts = [text for _ in range(PAIRS) for text in planted_pair(rng, similarity)]
        with redirect_stdout(io.StringIO()):
            run = Run(emptied(corpus.folder / "planted"), {"web": texts}, **NEAR)
        found[similarity] = run.verdicts().count("near_duplicate") / PAIRS
    print_table(["Similarity", *found], [[f"Found, of {PAIRS:,} pairs", *(f"{it:.2%}" for it in found.values())]])
    return found[0.9] >= 0.99 and found[0.5] <= 0.001


def datatrove_minhash(path, folder):
    """All four of its stages, with their defaults, in this process."""
    from datatrove.executor import LocalPipelineExecutor
    from datatrove.pipeline.dedup import minhash
    from datatrove.pipeline.readers import JsonlReader

    def reader():
        return JsonlReader(str(path.parent), glob_pattern=path.name)

    signatures, buckets, removed = (str(folder / name) for name in ("signatures", "buckets", "removed"))
    signer = minhash.MinhashDedupSignature(signatures)
    # Its own call of this hash passes a string, which xxhash 4 refuses.
    signer._hash_func = lambda shingle: xxhash.xxh64_intdigest(shingle.encode())
    stages = [
        ([reader(), signer], 1),
        ([minhash.MinhashDedupBuckets(signatures, buckets)], minhash.MinhashConfig().num_buckets),
        ([minhash.MinhashDedupCluster(buckets, removed)], 1),
        ([reader(), minhash.MinhashDedupFilter(removed)], 1),
    ]
    for number, (pipeline, tasks) in enumerate(stages):
        with open(os.devnull, "w") as nowhere, redirect_stderr(nowhere):  # noqa: PTH123
            LocalPipelineExecutor(pipeline, tasks, workers=1, logging_dir=str(folder / f"log{number}")).run()


def speed(corpus):
    """Our time includes the start of each job's interpreter; datatrove's leaves out its imports."""
    datatrove_minhash(corpus.web(0.05), emptied(corpus.folder / "datatrove"))
    _, seconds = timed(datatrove_minhash, corpus.web(4), emptied(corpus.folder / "datatrove"))
    theirs, size = megabytes(read_jsonl(corpus.web(4))) / seconds, megabytes(read_jsonl(corpus.web()))
    ledgers, _ = job_costs(corpus, corpus.web(), STAGES, **NEAR)
    ours = size / sum(ledger.usage.cpu_seconds for jobs in ledgers.values() for ledger in jobs)
    row = [f"{ours:.1f}", f"{theirs:.2f}", f"{ours / theirs:.0f}"]
    print_table([f"MB/s on {size:.0f} MB", "datatrove, on 4 MB", "Ratio"], [row])
    return ours >= 30 * theirs


def million(edited_share):
    """A million documents of 40 words, of which that share are edits of the one before."""
    rng, words = np.random.default_rng(0), None
    for number in range(1_000_000):
        words = words if words and rng.random() < edited_share else random_words(rng, 39)
        yield " ".join([*words, str(number)])


def memory(corpus):
    rows, passed = [], True
    for name, share in ("10% copies", 0.1), ("One cluster", 1):
        path = corpus.file(f"million-{share}.jsonl", lambda path, share=share: write_jsonl(path, million(share)))
        ledgers, within = job_costs(corpus, path, STAGES, **NEAR)
        rows += cost_rows(
            f"{name} ({ledgers['dedup'][0].facts(DedupFacts).summary.removed['near_duplicate']:,} removed)", ledgers
        )
        passed &= within
    print_table(COST_COLUMNS, rows)
    return passed


if __name__ == "__main__":
    run_sections(__doc__, planted, speed, memory)
