"""The plan that sends every copy of every kept document to a shard."""

import io
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass, fields
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from corpusmill.base.integrity import open_checked
from corpusmill.base.text.numbers import Flags, Hashes
from corpusmill.config import Config
from corpusmill.corpus.draws import TRAIN, draw
from corpusmill.corpus.index import SourceIndex
from corpusmill.corpus.mix import SPLITS, ShardSize, layout_of, shard_name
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
    #: By split, for those that have documents.
    cuttings: dict[int, Cutting]

    @property
    def names(self) -> list[str]:
        """Every shard, in the order that numbers them."""
        return [
            shard_name(SPLITS[split], number)
            for split, cutting in self.cuttings.items()
            for number in range(len(cutting.cuts) + 1)
        ]

    def shards_of(self, picks: Picks) -> NDArray[np.uint32]:
        config = self.mixture.config
        keys = shuffle_keys(picks, config.seed) if config.shards.shuffle else picks.ordinals
        shards = np.empty(len(keys), np.uint32)
        first = 0
        for split, cutting in self.cuttings.items():
            mine = picks.splits == split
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

    def measure(self, indexes: dict[str, SourceIndex]) -> dict[str, ShardSize]:
        """What each shard will hold."""
        names = self.names
        documents, sizes, largest = np.zeros((3, len(names)), np.int64)
        for picks in self.mixture.walk(indexes):
            shards = self.shards_of(picks)
            documents += np.bincount(shards, minlength=len(names))
            np.add.at(sizes, shards, picks.sizes)
            np.maximum.at(largest, shards, picks.sizes)
        return {name: ShardSize(int(documents[at]), int(sizes[at]), int(largest[at])) for at, name in enumerate(names)}

    def save(self, path: Path) -> None:
        arrays = {f"{split} {name}": data for split, cut in self.cuttings.items() for name, data in asdict(cut).items()}
        with path.open("wb") as file:
            np.savez(file, allow_pickle=False, **arrays)

    @classmethod
    def load(cls, path: Path, mixture: Mixture) -> "Layout":
        with open_checked(path) as file, np.load(io.BytesIO(file.read())) as stored:
            present = [split for split in range(len(SPLITS)) if f"{split} cuts" in stored]
            names = [field.name for field in fields(Cutting)]
            return cls(mixture, {split: Cutting(*(stored[f"{split} {name}"] for name in names)) for split in present})


def lay_out(mixture: Mixture, indexes: dict[str, SourceIndex], totals: list[Tally]) -> Layout:
    def documents(split: int) -> Iterator[Picks]:
        return (picks.only(split) for picks in mixture.walk(indexes))

    config = mixture.config
    cuttings = {}
    for split, count in enumerate(_shard_counts(config, totals)):
        if count and config.shards.shuffle:
            cuttings[split] = cut_shuffled(documents(split), count, config.seed)
        elif count:
            cuttings[split] = cut_in_order(partial(documents, split), count, totals[split])
    return Layout(mixture, cuttings)


def _shard_counts(config: Config, totals: list[Tally]) -> list[int]:
    train, count = totals[TRAIN], config.shards.count
    if not train.documents:
        held_out = sum(split.documents for split in totals)
        fix = "Lower `shards.valid` and `shards.test`." if held_out else "The logs of `concatenate` say why."
        if config.mix.budget_tokens:
            fix += " The budget may also be less than half a document."
        if config.extends:
            fix = f"{config.extends} may have all the others already. Add new data to `sources`."
        raise UserError(f"No document is left for training, and {held_out:,} are held out. {fix}")
    if train.documents < count:
        raise UserError(
            f"shards.count is {count}, but the number of training documents is {train.documents}, and a shard cannot "
            f"be empty. Set `shards: {{count: {train.documents}}}` or lower, or add documents."
        )
    counts = [min(split.documents, -(-split.bytes * count // train.bytes)) for split in totals]
    # A small budget leaves the held-out splits as large as they were.
    return [min(each, count) for each in counts] if config.mix.budget_tokens else counts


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
        "A lower `shards.count` evens them out."
    )


def mixture_of(project: Project) -> Mixture:
    facts, config = layout_of(project), project.config
    epochs = {name: share.epochs for name, share in facts.sources.items()} | facts.drawn
    by_share = {name: limits_by_share(config, name) for name in config.sources}
    return Mixture(config, epochs, by_share | {name: Limits(*limits) for name, limits in facts.limits.items()})


def load_layout(project: Project) -> Layout:
    return Layout.load(project.job("layout").file(), mixture_of(project))
