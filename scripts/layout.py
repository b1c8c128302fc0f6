"""Decide each kept document's split, copies and shard, without reading any text."""

from dataclasses import replace
from fractions import Fraction

import numpy as np

from corpusmill.base.errors import UserError
from corpusmill.base.integrity import DamagedFile
from corpusmill.config import Config
from corpusmill.config.shards import repetition_warnings
from corpusmill.corpus.accounts import Account, total
from corpusmill.corpus.arrays import read_records
from corpusmill.corpus.draws import TRAIN
from corpusmill.corpus.index import KEPT, SourceIndex, bear_marks
from corpusmill.corpus.shards import SPLITS, split_of
from corpusmill.corpus.splits import Limits, limits_by_share
from corpusmill.jobs.job import Job
from corpusmill.jobs.ledger import Ledger
from corpusmill.jobs.script import run
from corpusmill.shuffle.budget import COUNTED, Ration, SourceTokens, rations, shortfall
from corpusmill.shuffle.facts import LayoutFacts, SourceShare, SplitSize
from corpusmill.shuffle.held_out import MixedTexts, changed_split_settings, held_out_before
from corpusmill.shuffle.layout import deviation, imbalance, lay_out
from corpusmill.shuffle.mixing import Mixture, choose_mixture
from corpusmill.shuffle.rounds import bucket_width
from corpusmill.shuffle.takedown import text_lines
from corpusmill.shuffle.takedown_record import marks_of
from corpusmill.stages.dedup import index_of
from corpusmill.stages.earlier import earlier_runs
from corpusmill.stages.removal import inherited_records, some_lines
from corpusmill.stages.shuffle import LayoutStage, added_tokens, counted_sources, field_sizes, rounds_of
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
    guard_earlier_held_out(job, MixedTexts(mixture, indexes, job.scratch))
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


def refuse_removed_text(job: Job, indexes: dict[str, SourceIndex]) -> None:
    """Stop if the folder would take in text that a folder which it extends has removed."""
    for folder, record in inherited_records(job.project).items():
        marks = np.sort(np.fromiter(marks_of(record.texts), np.uint64))
        chunks = (rows for index in indexes.values() for _, rows in index.chunks())
        found = np.concatenate([rows[(rows["verdict"] == KEPT) & bear_marks(rows, marks)] for rows in chunks])
        if len(found):
            raise UserError(
                f"{len(found):,} documents have text that a takedown has removed from {folder}. To take them in on "
                "purpose, set `remove: []`. To keep them out, name a list with these lines under `remove`:"
                f"{some_lines(text_lines(found))}"
            )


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


def guard_held_out(job: Job, mixture: Mixture, indexes: dict[str, SourceIndex]) -> None:
    """Stop if text that the folder has held out would be trained on, and no setting asks for that."""
    texts, now = MixedTexts(mixture, indexes, job.scratch), job.ledger.settings.values
    last = Ledger.read_intact(job.paths.ledger(job.id))
    changed = {source: changed_split_settings(source, last.settings.values, now) if last else [] for source in indexes}
    # New settings draw new splits, and what the old ones held out is no guide to them.
    remembers = not any(changed.values())
    try:
        moved = texts.count_trained(held_out_before(job.paths))
    except (DamagedFile, OSError):
        job.warn(f"{job.paths.held_out} is damaged, so the run cannot tell if held-out documents moved into train.")
        moved, remembers = {}, False
    for source, count in moved.items():
        if not (choices := changed[source] or choices_that_move(job.config)):
            raise UserError(moving_refusal(job, last, mixture, indexes[source], count))
        job.warn(
            f"{count:,} documents of {source} that an earlier run held out are now in train. That follows from "
            f"{'the change of ' if changed[source] else ''}{' and '.join(f'`{name}`' for name in choices)}."
        )
    texts.write_held_out(job.output(job.paths.held_out), held_out_before(job.paths) if remembers else ())


def guard_earlier_held_out(job: Job, texts: MixedTexts) -> None:
    """The same for the folders that this one extends. What they still have is `already_used`, but they may lose it."""
    for earlier in earlier_runs(job.project) if job.config.shards.keep_held_out else ():
        if earlier.paths.held_out.exists() and (moved := texts.count_trained(held_out_before(earlier.paths))):
            raise UserError(
                f"{sum(moved.values()):,} documents that {earlier.paths.root} has held out would move into train here, "
                f"in {' and '.join(moved)}. Take them out of the input, or to train on them, set "
                "`shards.keep_held_out: false`."
            )


def choices_that_move(config: Config) -> list[str]:
    """The settings by which the user accepts that held-out documents move."""
    if config.shards.split_by == "id":
        return ["shards.split_by: id"]
    return [] if config.shards.keep_held_out else ["shards.keep_held_out: false"]


def moving_refusal(job: Job, last: Ledger | None, mixture: Mixture, index: SourceIndex, count: int) -> str:
    source = index.source
    cause = "The source now has copies of them that fall into train. To keep them held out, undo that change"
    if last and (limits := last.facts(LayoutFacts).limits.get(source)):
        as_before = replace(mixture, limits=mixture.limits | {source: Limits(*limits)})
        needed = dict(zip(SPLITS, as_before.count(source, index, Account()), strict=True))
        raised = [
            f"`sources.{source}.{split}_documents` to {needed[split].documents}"
            for split in SPLITS[1:]
            if 0 < (job.config.sources[source].held_out_count(split) or 0) < needed[split].documents
        ]
        if raised:
            cause = f"New documents take their places. To keep them held out, raise {' and '.join(raised)}"
    return (
        f"{count:,} documents that an earlier run held out would move into train, in the source {source}. {cause}, or "
        "put the new data into a folder that `extends` this one. To train on them, set `shards.keep_held_out: false`."
    )


if __name__ == "__main__":
    run(LayoutStage(), main)
