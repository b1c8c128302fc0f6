"""Decide each kept document's split, copies and shard, without reading any text."""

from dataclasses import replace
from fractions import Fraction

from corpusmill.config.shards import repetition_warnings
from corpusmill.corpus.accounts import total
from corpusmill.corpus.arrays import read_records
from corpusmill.corpus.draws import TRAIN
from corpusmill.corpus.index import SourceIndex
from corpusmill.corpus.shards import SPLITS, split_of
from corpusmill.corpus.splits import limits_by_share
from corpusmill.jobs.job import Job
from corpusmill.jobs.script import run
from corpusmill.shuffle.budget import COUNTED, Ration, SourceTokens, rations, shortfall
from corpusmill.shuffle.facts import LayoutFacts, SourceShare, SplitSize
from corpusmill.shuffle.layout import deviation, imbalance, lay_out
from corpusmill.shuffle.mixing import Mixture, choose_mixture
from corpusmill.shuffle.rounds import bucket_width
from corpusmill.stages.dedup import index_of
from corpusmill.stages.held_out_guard import guard_held_out
from corpusmill.stages.shuffle import LayoutStage, added_tokens, counted_sources, field_sizes, rounds_of
from corpusmill.stages.takedown_guard import refuse_removed_text
from corpusmill.tokenizer.facts import CountFacts


def main(job: Job) -> None:
    indexes = {source: index_of(job.project, source) for source in job.config.sources}
    if not job.config.remove:  # Or else `remove` sees to it.
        refuse_removed_text(job, indexes)
    mixture = choose_mixture(job.config, indexes)
    rationed = ration_tokens(job, mixture, indexes)
    drawn = {source: ration.drawn for source, ration in rationed.items()}
    mixture = replace(mixture, epochs=mixture.epochs | drawn)
    given = {source: mixture.count(source, index, job.account(source)) for source, index in indexes.items()}
    totals = [total(shares) for shares in zip(*given.values(), strict=True)]

    layout = lay_out(mixture, indexes, totals)
    layout.save(job.output(job.paths.layout))
    guard_held_out(job, mixture, indexes)
    shards = layout.measure(indexes)

    splits: dict[str, SplitSize] = {}
    for split, whole in zip(SPLITS, totals, strict=True):
        mine = [size for name, size in shards.items() if split_of(name) == split]
        splits[split] = SplitSize(whole.documents, whole.bytes, len(mine))
        if mine:
            splits[split].deviation = round(deviation(mine), 5)
            if problem := imbalance(split, mine):
                job.warn(problem)
        elif any(job.config.holds_out(source, split) for source in indexes):
            job.warn(f"The {split} split drew no document, so it has no files. Raise `shards.{split}` to get some.")
        print(f"{split}: {whole.documents:,} documents, {whole.bytes:,} bytes, {len(mine)} shards")

    epochs = mixture.epochs | {source: ration.epochs for source, ration in rationed.items()}
    job.warn(*repetition_warnings(epochs))
    sources = {name: SourceShare(epochs[name], given[name][TRAIN].bytes) for name in given}
    limits = {
        name: (it.valid, it.test) for name, it in mixture.limits.items() if it != limits_by_share(job.config, name)
    }
    largest = max(size.largest for size in shards.values())
    width = bucket_width(total(totals).bytes, len(shards))
    fields, largest_fields = field_sizes(job.project, mixture.epochs)
    rounds = rounds_of(job.project, totals[TRAIN], fields, len(shards), width)
    job.record(LayoutFacts(shards, splits, sources, largest, width, fields, largest_fields, rounds, limits, drawn))


def ration_tokens(job: Job, mixture: Mixture, indexes: dict[str, SourceIndex]) -> dict[str, Ration]:
    """Empty without a budget in tokens."""
    sources = {}
    for name in counted_sources(job.project):
        sample = job.project.ledger("count_tokens", name).facts(CountFacts)
        counted, rate = read_records(job.paths.token_counts(name), COUNTED), Fraction(sample.tokens, sample.bytes or 1)
        added = added_tokens(job.project)
        sources[name] = SourceTokens(indexes[name], job.config, mixture.limits[name], counted, rate, added)
    rationed = rations(job.config, sources)
    job.warn(*filter(None, map(shortfall, rationed, rationed.values())))
    return rationed


if __name__ == "__main__":
    run(LayoutStage(), main)
