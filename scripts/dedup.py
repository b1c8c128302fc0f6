"""Give every document its final verdict: evaluation data goes first, then all copies of a text but the earliest."""

from corpusmill.corpus.earlier import earlier_runs
from corpusmill.dedup.clusters import find_near_copies
from corpusmill.dedup.corpus import REASONS, USED_REASON
from corpusmill.dedup.facts import DedupFacts, DedupSummary, EvalNgramsFacts
from corpusmill.dedup.indexes import corpus_of, index_of
from corpusmill.dedup.removals import Removals, find_exact_copies
from corpusmill.dedup.verdicts import Verdicts
from corpusmill.engine.accounts import Account, Tally
from corpusmill.engine.project import Project
from corpusmill.engine.running import RunningJob
from corpusmill.shuffle.layout import mixture_of
from corpusmill.shuffle.used import EarlierMix, find_used


def main(job: RunningJob) -> None:
    settings, corpus = job.config.dedup, corpus_of(job.project)
    removals = Removals(job.scratch / "removals", job.buffer_bytes // 2)
    if earlier := earlier_runs(job.project):
        find_used(corpus, list(map(mix_of, earlier)), removals, job.scratch / "used", job.buffer_bytes)
    if set(map(job.config.dedup_method, job.config.sources)) != {"none"}:
        find_exact_copies(corpus, removals, job.scratch / "hashes", job.buffer_bytes)
    if job.config.signed_sources:
        matches = (group.file() for group in job.project.jobs("bands"))
        find_near_copies(corpus, matches, settings.threshold, removals, job.scratch / "pairs", job.buffer_bytes)

    verdicts, whole = Verdicts(corpus, removals), Account()
    for source in corpus.indexes:
        files = job.output(source=source), job.output("duplicates", source=source)
        verdicts.write(source, *files, job.account(source))
        whole.add(job.account(source))

    reasons = [*REASONS[1:], USED_REASON] if earlier else REASONS[1:]
    removed = {reason: whole.dropped.get(reason, Tally()).documents for reason in reasons}
    summary = DedupSummary(settings.method, removed, verdicts.largest_clusters())
    if settings.decontaminate:
        indexed = job.of("eval_ngrams").facts(EvalNgramsFacts)
        summary.contaminated = {name: verdicts.overlaps[number] for number, name in enumerate(indexed.files)}
        summary.evaluation_items = indexed.items
    job.record(DedupFacts(corpus.reasons, corpus.starts, verdicts.samples, summary))
    print(f"kept {whole.kept.documents:,} documents, and removed {removed}")


def mix_of(earlier: Project) -> EarlierMix:
    return EarlierMix(mixture_of(earlier), [index_of(earlier, source) for source in earlier.config.sources])
