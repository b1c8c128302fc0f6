"""The plan that sends every copy of every kept document to a shard."""

import io
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass, fields
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from corpusmill.base.integrity import open_checked
from corpusmill.base.text.numbers import Flags, Hashes, scramble
from corpusmill.base.units import number_of
from corpusmill.config import Config
from corpusmill.config.plan import Step
from corpusmill.corpus.draws import draw
from corpusmill.corpus.index import SourceIndex
from corpusmill.corpus.mix import ShardSize, layout_of, phase_of, shard_name, splits_of
from corpusmill.corpus.splits import Limits, limits_by_share
from corpusmill.engine.accounts import Tally
from corpusmill.engine.project import Project
from corpusmill.errors import UserError
from corpusmill.shuffle.balancing import Cutting, cut_in_order, cut_shuffled, shuffle_keys
from corpusmill.shuffle.mixing import COPY_SHIFT, Mixture, Picks, copies_of

TOLERANCE = 0.01


@dataclass(frozen=True)
class Layout:
    mixture: Mixture
    #: By place in `splits_of` the config, for those that have documents.
    cuttings: dict[int, Cutting]

    @property
    def names(self) -> list[str]:
        """Every shard, in the order that numbers them."""
        splits = splits_of(self.mixture.config)
        return [
            shard_name(splits[split], number)
            for split, cutting in self.cuttings.items()
            for number in range(len(cutting.cuts) + 1)
        ]

    def shards_of(self, picks: Picks) -> NDArray[np.uint32]:
        config = self.mixture.config
        keys = shuffle_keys(picks, config.seed) if config.shards.shuffle else picks.ordinals
        shards = np.empty(len(keys), np.uint32)
        first = 0
        for split, cutting in self.cuttings.items():
            mine = picks.sets == split
            shards[mine] = first + cutting.shards_of(keys[mine], picks.ordinals[mine])
            first += len(cutting.cuts) + 1
        return shards

    def order_of(self, picks: Picks) -> NDArray[np.uint64]:
        config = self.mixture.config
        return picks.draw(config.seed, "order") if config.shards.shuffle else picks.ordinals

    def are_first_copies(self, ids: NDArray[np.uint64], orders: NDArray[np.uint64]) -> Flags:
        """Which of a shard's documents are first copies, by `id` and `order`. A drawn one has one in all shards."""
        config = self.mixture.config
        if config.shards.shuffle:
            return np.asarray(orders == draw(ids, config.seed, "order 0"))
        return np.asarray(copies_of(orders) == 0)

    def stretches(self, rounds: int) -> Callable[[Hashes], Hashes]:
        """Cuts a shard's orders into that many, or without a shuffle into a stretch for each copy of each source."""
        if self.mixture.config.shards.shuffle:
            return lambda orders: (orders >> np.uint64(32)) * np.uint64(rounds) >> np.uint64(32)
        return lambda orders: orders >> np.uint64(COPY_SHIFT)

    def measure(self, indexes: dict[str, SourceIndex]) -> tuple[dict[str, ShardSize], dict[str, str]]:
        """What each shard will hold, and under `phases` a digest of its documents and their order."""
        names, has_phases = self.names, bool(self.mixture.config.phases)
        documents, sizes, largest = np.zeros((3, len(names)), np.int64)
        digests = np.zeros(len(names), np.uint64)
        for picks in self.mixture.walk(indexes):
            shards = self.shards_of(picks)
            documents += np.bincount(shards, minlength=len(names))
            np.add.at(sizes, shards, picks.sizes)
            np.maximum.at(largest, shards, picks.sizes)
            if has_phases:
                np.add.at(digests, shards, scramble(self.order_of(picks) ^ picks.ids[:, 0]))
        found = zip(names, documents.tolist(), sizes.tolist(), largest.tolist(), strict=True)
        contents = dict(zip(names, map(hex, digests.tolist()), strict=True)) if has_phases else {}
        return {name: ShardSize(*size) for name, *size in found}, contents

    def save(self, path: Path) -> None:
        arrays = {f"{split} {name}": data for split, cut in self.cuttings.items() for name, data in asdict(cut).items()}
        with path.open("wb") as file:
            np.savez(file, allow_pickle=False, **arrays)

    @classmethod
    def load(cls, path: Path, mixture: Mixture) -> "Layout":
        with open_checked(path) as file, np.load(io.BytesIO(file.read())) as stored:
            present = [split for split in range(len(splits_of(mixture.config))) if f"{split} cuts" in stored]
            names = [field.name for field in fields(Cutting)]
            return cls(mixture, {split: Cutting(*(stored[f"{split} {name}"] for name in names)) for split in present})


def lay_out(mixture: Mixture, indexes: dict[str, SourceIndex], totals: list[Tally]) -> Layout:
    def documents(split: int) -> Iterator[Picks]:
        return (picks.in_set(split) for picks in mixture.walk(indexes))

    config = mixture.config
    cuttings = {}
    for split, count in enumerate(_shard_counts(config, totals)):
        if count and config.shards.shuffle:
            cuttings[split] = cut_shuffled(documents(split), count, config.seed)
        elif count:
            cuttings[split] = cut_in_order(partial(documents, split), count, totals[split])
    return Layout(mixture, cuttings)


def _shard_counts(config: Config, totals: list[Tally]) -> list[int]:
    """Held-out shards are about as large as those of the first phase, so that no later one changes them."""
    *training, valid, test = totals
    for step, drawn in zip(config.plan, training, strict=True):
        _require_documents(config, step, drawn.documents, valid.documents + test.documents)
    first = config.plan[0]
    held_out = [min(it.documents, -(-it.bytes * first.shards // training[0].bytes)) for it in (valid, test)]
    # A small budget leaves the held-out splits as large as they were.
    if first.budget_tokens or first.phase:
        held_out = [min(count, first.shards) for count in held_out]
    return [*(step.shards for step in config.plan), *held_out]


def _require_documents(config: Config, step: Step, documents: int, held_out: int) -> None:
    if step.phase and documents < step.shards:
        raise UserError(
            f"phases.{step.phase} draws {number_of(documents, 'document')} for {number_of(step.shards, 'shard')}, and "
            "a shard cannot be empty. Raise its budget, or give it fewer `shards`."
        )
    if not documents:
        fix = "Lower `shards.valid` and `shards.test`." if held_out else "The logs of `concatenate` say why."
        if step.budget_tokens:
            fix += " The budget may also be less than half a document."
        if config.extends:
            fix = f"{config.extends} may have all the others already. Add new data to `sources`."
        raise UserError(f"No document is left for training, and {held_out:,} are held out. {fix}")
    if documents < step.shards:
        raise UserError(
            f"shards.count is {step.shards}, but the number of training documents is {documents}, and a shard cannot "
            f"be empty. Set `shards: {{count: {documents}}}` or lower, or add documents."
        )


def deviation(shards: list[ShardSize]) -> float:
    """How far the shard furthest from the mean size is from it, as a share."""
    mean = sum(shard.bytes for shard in shards) / len(shards)
    return max(abs(shard.bytes - mean) for shard in shards) / mean


def imbalance(split: str, shards: list[ShardSize]) -> str | None:
    """A sentence on how uneven a split's shards are and why, unless they are even."""
    if deviation(shards) <= TOLERANCE:
        return None
    mean = sum(shard.bytes for shard in shards) / len(shards)
    largest = max(shard.largest for shard in shards)
    each = sum(shard.documents for shard in shards) / len(shards)
    return (
        f"The {split} shards are up to {deviation(shards):.1%} off their mean of {mean:,.0f} bytes, because documents "
        f"stay whole: a shard holds {each:,.0f} on average, and the largest is {largest / mean:.0%} of a shard. "
        f"A lower `{f'phases.{phase_of(split)}.shards' if phase_of(split) else 'shards.count'}` evens them out."
    )


def mixture_of(project: Project) -> Mixture:
    facts, config = layout_of(project), project.config
    epochs = {name: share.epochs for name, share in facts.sources.items()} | facts.drawn
    by_share = {name: limits_by_share(config, name) for name in config.sources}
    limits = by_share | {name: Limits(*limits) for name, limits in facts.limits.items()}
    stored = {
        name: (project.job("layout").file("times", source=name), most) for name, most in facts.most_copies.items()
    }
    return Mixture(config, epochs, limits, stored)


def load_layout(project: Project) -> Layout:
    return Layout.load(project.job("layout").file(), mixture_of(project))
