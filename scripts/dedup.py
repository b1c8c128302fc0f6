"""Give every document its final verdict: evaluation data goes first, then all copies of a text but the earliest."""

from collections import Counter
from typing import Any

from corpusmill.clean.judge import book
from corpusmill.clean.samples import Excerpt, Sampler
from corpusmill.corpus.accounts import Tally, total
from corpusmill.corpus.index import KEPT
from corpusmill.dedup.clusters import find_near_copies
from corpusmill.dedup.corpus import CONTAMINATED, REASONS, Corpus
from corpusmill.dedup.removals import Removals, find_exact_copies
from corpusmill.dedup.spill import pairs
from corpusmill.jobs.job import Job
from corpusmill.jobs.script import run
from corpusmill.stages.dedup import DedupStage, duplicates_file

CLUSTERS_SHOWN = 10


def main(job: Job) -> None:
    settings, corpus = job.config.dedup, Corpus(job.project)
    removals = Removals(job.scratch / "removals", job.buffer_bytes // 2)
    if settings.method != "none":
        find_exact_copies(corpus, removals, job.scratch / "hashes", job.buffer_bytes)
    if settings.method == "near":
        find_near_copies(job, corpus, removals)

    overlaps = Counter[int]()
    samples = {source: write_verdicts(job, corpus, source, removals, overlaps) for source in corpus.indexes}

    accounts = job.ledger.accounts.values()
    removed = {
        name: total(account.dropped.get(name, Tally()) for account in accounts).documents for name in REASONS[1:]
    }
    summary = {"method": settings.method, "removed": removed, "clusters": largest_clusters(corpus, removals)}
    if settings.decontaminate:
        files = job.project.ledger("eval_ngrams").notes["files"]
        summary["contaminated"] = {name: overlaps[number] for number, name in enumerate(files)}
    job.ledger.notes = {"reasons": corpus.reasons, "starts": corpus.starts, "samples": samples, "summary": summary}
    print(f"kept {total(account.kept for account in accounts).documents:,} documents, and removed {removed}")


def write_verdicts(
    job: Job, corpus: Corpus, source: str, removals: Removals, overlaps: Counter[int]
) -> dict[str, list[Excerpt]]:
    """Returns the source's samples, and adds its contaminated documents to `overlaps`, by evaluation file."""
    account, sampler, first = job.ledger.account(source), Sampler(), corpus.starts[source]
    with (
        job.output(job.paths.verdicts(source)).open("wb") as verdicts,
        job.output(duplicates_file(job.paths, source)).open("wb") as duplicates,
    ):
        for start, rows, hits in corpus.chunks(source):
            arrived = (rows["verdict"] == KEPT) | (rows["verdict"] == CONTAMINATED)
            copies = removals.before(start + len(rows))
            rows["verdict"][copies["row"] - start] = copies["verdict"]
            verdicts.write(rows["verdict"].tobytes())
            duplicates.write(pairs(copies["row"] - first, copies["other"]).tobytes())
            book(account, rows[arrived], corpus.reasons)
            overlaps.update(hits["file"].tolist())
            sampler.offer(start - first, rows)
    return sampler.samples(job.paths, source, corpus.parts(source), corpus.reasons, REASONS)


def largest_clusters(corpus: Corpus, removals: Removals) -> list[dict[str, Any]]:
    clusters = removals.largest_clusters(CLUSTERS_SHOWN)
    shown = corpus.excerpts({row for first, _, copy in clusters for row in (first, copy)})
    return [{"documents": copies + 1, "first": shown[first], "copy": shown[copy]} for first, copies, copy in clusters]


if __name__ == "__main__":
    run(DedupStage(), main)
