"""Decide each kept document's split, copies and shard, without reading any text."""

import math
from collections.abc import Mapping
from dataclasses import replace
from fractions import Fraction

from corpusmill.base.units import MB
from corpusmill.clean.facts import CleanFacts, ConcatenateFacts
from corpusmill.clean.sources import scores_of
from corpusmill.corpus.arrays import read_records
from corpusmill.corpus.draws import TRAIN
from corpusmill.corpus.index import SourceIndex
from corpusmill.corpus.mix import SPLITS, LayoutFacts, SourceShare, SplitSize, split_of
from corpusmill.corpus.splits import limits_by_share
from corpusmill.dedup.indexes import index_of
from corpusmill.engine.accounts import Tally, total
from corpusmill.engine.project import Project
from corpusmill.engine.running import RunningJob
from corpusmill.shuffle.budget import COUNTED, CountFacts, Ration, SourceTokens, rations, shortfall
from corpusmill.shuffle.held_out_guard import guard_held_out
from corpusmill.shuffle.layout import deviation, imbalance, lay_out
from corpusmill.shuffle.mixing import Mixture, choose_mixture
from corpusmill.shuffle.rounds import bucket_width, round_count
from corpusmill.shuffle.settings import repetition_warnings
from corpusmill.shuffle.stages import ROW_BYTES
from corpusmill.shuffle.takedown_guard import refuse_removed_text

#: A score in JSON, without its name.
_SCORE_BYTES = 25


def main(job: RunningJob) -> None:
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
    layout.save(job.output())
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


def ration_tokens(job: RunningJob, mixture: Mixture, indexes: dict[str, SourceIndex]) -> dict[str, Ration]:
    """What each source gives under a budget in tokens. Empty without one."""
    sources = {}
    for counting in job.project.jobs("count_tokens"):
        name, sample = counting.source, counting.facts(CountFacts)
        counted, rate = read_records(counting.file(), COUNTED), Fraction(sample.tokens, sample.bytes or 1)
        added = job.config.outputs.added_tokens
        sources[name] = SourceTokens(indexes[name], job.config, mixture.limits[name], counted, rate, added)
    rationed = rations(job.config, sources)
    job.warn(*filter(None, map(shortfall, rationed, rationed.values())))
    return rationed


def field_sizes(project: Project, epochs: Mapping[str, float]) -> tuple[int, int]:
    """What documents hold beside their text: all copies together, and the most of any one."""
    whole = largest = 0
    for index in project.jobs("concatenate"):
        score_bytes = sum(len(name) + _SCORE_BYTES for name in scores_of(project, index.source))
        for part, rows in index.facts(ConcatenateFacts).rows.items():
            facts = index.of("clean", part=part).facts(CleanFacts)
            whole += math.ceil(epochs[index.source] or 1) * (facts.field_bytes + rows * score_bytes)
            largest = max(largest, facts.largest_fields + score_bytes)
    return whole, largest


def rounds_of(project: Project, train: Tally, field_bytes: int, shards: int, width: int) -> int:
    """The rounds that suit a training shard. No deliverable depends on them, so they may follow `memory_mb`."""
    settings, buffer = project.config.shards, project.buffer_mb * MB
    if not settings.shuffle:
        return 1
    shard_bytes = (train.bytes + field_bytes + ROW_BYTES * train.documents) / settings.count
    if width > 1:
        return round_count(shard_bytes, width, buffer)
    return round_count(shard_bytes, shards, min(buffer, project.config.part_bytes))
