"""Give every document its final verdict: evaluation data goes first, then all copies of a text but the earliest."""

from corpusmill.corpus.accounts import Account, Tally
from corpusmill.dedup.clusters import find_near_copies
from corpusmill.dedup.corpus import REASONS
from corpusmill.dedup.facts import DedupFacts, DedupSummary, EvalNgramsFacts
from corpusmill.dedup.removals import Removals, find_exact_copies
from corpusmill.dedup.verdicts import Verdicts
from corpusmill.jobs.job import Job
from corpusmill.jobs.script import run
from corpusmill.stages.dedup import DedupStage, band_groups, corpus_of


def main(job: Job) -> None:
    settings, corpus = job.config.dedup, corpus_of(job.project)
    removals = Removals(job.scratch / "removals", job.buffer_bytes // 2)
    if settings.method != "none":
        find_exact_copies(corpus, removals, job.scratch / "hashes", job.buffer_bytes)
    if settings.method == "near":
        matches = map(job.paths.matches, band_groups(job.project))
        find_near_copies(corpus, matches, settings.threshold, removals, job.scratch / "pairs", job.buffer_bytes)

    verdicts, whole = Verdicts(corpus, removals), Account()
    for source in corpus.indexes:
        files = job.output(job.paths.verdicts(source)), job.output(job.paths.duplicates(source))
        verdicts.write(source, *files, job.account(source))
        whole.add(job.account(source))

    removed = {reason: whole.dropped.get(reason, Tally()).documents for reason in REASONS[1:]}
    summary = DedupSummary(settings.method, removed, verdicts.largest_clusters())
    if settings.decontaminate:
        names = job.project.ledger("eval_ngrams").facts(EvalNgramsFacts).files
        summary.contaminated = {name: verdicts.overlaps[number] for number, name in enumerate(names)}
    job.record(DedupFacts(corpus.reasons, corpus.starts, verdicts.samples, summary))
    print(f"kept {whole.kept.documents:,} documents, and removed {removed}")


if __name__ == "__main__":
    run(DedupStage(), main)
