"""Stopping a layout that would train on text which an earlier run has held out."""

from dataclasses import replace

from corpusmill.base.integrity import DamagedFile
from corpusmill.base.units import number_of
from corpusmill.config import Config
from corpusmill.corpus.earlier import earlier_runs
from corpusmill.corpus.index import SourceIndex
from corpusmill.corpus.mix import SPLITS, LayoutFacts, splits_of
from corpusmill.corpus.splits import Limits
from corpusmill.engine.accounts import Account
from corpusmill.engine.ledger import Ledger
from corpusmill.engine.running import RunningJob
from corpusmill.errors import UserError
from corpusmill.shuffle.held_out import MixedTexts, changed_split_settings, held_out_before
from corpusmill.shuffle.mixing import Mixture


def guard_held_out(job: RunningJob, mixture: Mixture, indexes: dict[str, SourceIndex]) -> None:
    """Stop if text that the folder has held out would be trained on, and no setting asks for that."""
    texts, now = MixedTexts(mixture, indexes, job.scratch), job.ledger.settings.values
    _guard_earlier_folders(job, texts)
    last = job.last_ledger
    changed = {source: changed_split_settings(source, last.settings.values, now) if last else [] for source in indexes}
    # New settings draw new splits, and what the old ones held out is no guide to them.
    remembers = not any(changed.values())
    try:
        moved = texts.count_trained(held_out_before(job.paths))
    except (DamagedFile, OSError):
        job.warn(f"{job.file('held_out')} is damaged, so the run cannot tell if held-out documents moved into train.")
        moved, remembers = {}, False
    for source, count in moved.items():
        if not (choices := changed[source] or _choices_that_move(job.config)):
            raise UserError(_refusal(job, last, mixture, indexes[source], count))
        job.warn(
            f"{number_of(count, 'document')} of {source} that an earlier run held out {'is' if count == 1 else 'are'} "
            "now in train. That follows from "
            f"{'the change of ' if changed[source] else ''}{' and '.join(f'`{name}`' for name in choices)}."
        )
    texts.write_held_out(job.output("held_out"), held_out_before(job.paths) if remembers else ())


def _guard_earlier_folders(job: RunningJob, texts: MixedTexts) -> None:
    """The same for the folders that this one extends. What they still have is `already_used`, but they may lose it."""
    for earlier in earlier_runs(job.project) if job.config.shards.keep_held_out else ():
        if moved := texts.count_trained(held_out_before(earlier.paths)):
            raise UserError(
                f"{number_of(sum(moved.values()), 'document')} that {earlier.paths.root} has held out would move into "
                f"train here, in {' and '.join(moved)}. Take such text out of the input, or to train on it, set "
                "`shards.keep_held_out: false`."
            )


def _choices_that_move(config: Config) -> list[str]:
    """The settings by which the user accepts that held-out documents move."""
    if config.shards.split_by == "id":
        return ["shards.split_by: id"]
    return [] if config.shards.keep_held_out else ["shards.keep_held_out: false"]


def _refusal(job: RunningJob, last: Ledger | None, mixture: Mixture, index: SourceIndex, count: int) -> str:
    source = index.source
    cause = "The source now has copies of them that fall into train. To keep them held out, undo that change"
    if last and (limits := last.facts(LayoutFacts).limits.get(source)):
        as_before = replace(mixture, limits=mixture.limits | {source: Limits(*limits)})
        needed = dict(zip(splits_of(job.config), as_before.count(source, index, Account()), strict=True))
        raised = [
            f"`sources.{source}.{split}_documents` to {needed[split].documents}"
            for split in SPLITS[1:]
            if 0 < (job.config.sources[source].held_out_count(split) or 0) < needed[split].documents
        ]
        if raised:
            cause = f"New documents take their places. To keep them held out, raise {' and '.join(raised)}"
    return (
        f"{number_of(count, 'document')} that an earlier run held out would move into train, in the source {source}. "
        f"{cause}, or put the new data into a folder that `extends` this one. To train on such text, set "
        "`shards.keep_held_out: false`."
    )
