"""Which documents each split gets, and how many times."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from corpusmill.base.units import MB
from corpusmill.config import Config
from corpusmill.corpus import draws
from corpusmill.corpus.index import KEPT, IndexRows, SourceIndex
from corpusmill.corpus.splits import Limits, limits_of, splits
from corpusmill.engine.accounts import Account, Tally
from corpusmill.errors import UserError
from corpusmill.shuffle.settings import MAX_EPOCHS

COPY_SHIFT, _SOURCE_SHIFT = 40, 50


def copies_of(ordinals: NDArray[np.uint64]) -> NDArray[np.uint64]:
    return ordinals % np.uint64(1 << _SOURCE_SHIFT) >> np.uint64(COPY_SHIFT)


def epoch_draws(ids: NDArray[np.uint64], config: Config) -> NDArray[np.uint64]:
    """The draws of which a part of an epoch takes the lowest, so that a smaller part lies within a larger one."""
    return draws.draw(ids, config.seed, "epochs")


@dataclass(frozen=True)
class Picks:
    """One copy of some documents of a source."""

    copy: int
    #: Places among the rows that they were picked from.
    places: NDArray[np.intp]
    ids: NDArray[np.uint64]
    sizes: NDArray[np.int64]
    splits: NDArray[np.uint8]
    #: Unique in the corpus, and rising by source, then copy, then row: the order without a shuffle.
    ordinals: NDArray[np.uint64]

    def only(self, split: int) -> "Picks":
        return self.where(self.splits == split)

    def where(self, wanted: NDArray[np.bool_]) -> "Picks":
        mine = np.flatnonzero(wanted)
        return Picks(
            self.copy, self.places[mine], self.ids[mine], self.sizes[mine], self.splits[mine], self.ordinals[mine]
        )

    def draw(self, seed: int, purpose: str) -> NDArray[np.uint64]:
        return draws.draw(self.ids, seed, f"{purpose} {self.copy}")

    @property
    def tally(self) -> Tally:
        return Tally.of(self.ids, self.sizes)


@dataclass(frozen=True)
class Mixture:
    config: Config
    epochs: dict[str, float]
    limits: dict[str, Limits]

    def copies(self, source: str) -> range:
        return range(max(1, math.ceil(self.epochs[source])))

    def pick(self, source: str, copy: int, start: int, rows: IndexRows) -> Picks:
        """The documents among `rows` that have this copy. Held-out documents have the first and no other."""
        places = np.flatnonzero(rows["verdict"] == KEPT)
        ids = rows["id"][places]
        their_splits = splits(rows, self.config, self.limits[source])[places]
        share = self.epochs[source] - copy
        if copy or share < 1:
            drawn = share >= 1 or draws.below(epoch_draws(ids, self.config), share)
            taken = np.where(their_splits == draws.TRAIN, drawn, copy == 0)
            places, ids, their_splits = places[taken], ids[taken], their_splits[taken]
        first = list(self.config.sources).index(source) << _SOURCE_SHIFT | copy << COPY_SHIFT | start
        ordinals = places.astype(np.uint64) + np.uint64(first)
        return Picks(copy, places, ids, rows["bytes"][places].astype(np.int64), their_splits, ordinals)

    def walk(self, indexes: dict[str, SourceIndex]) -> Iterator[Picks]:
        """Every copy of every document, by ordinal."""
        for source, index in indexes.items():
            for copy in self.copies(source):
                for start, rows in index.chunks():
                    yield self.pick(source, copy, start, rows)

    def count(self, source: str, index: SourceIndex, account: Account) -> list[Tally]:
        """Fill the source's account, and return what it gives to each split."""
        given = [Tally()] * 3
        for start, rows in index.chunks():
            offered = rows["verdict"] == KEPT
            account.read += _tally(rows[offered])
            for copy in self.copies(source):
                picks = self.pick(source, copy, start, rows)
                given = [before + picks.only(split).tally for split, before in enumerate(given)]
                if copy:
                    account.repeated += picks.tally
                else:
                    account.kept += picks.tally
                    offered[picks.places] = False
                    account.drop("not_sampled", _tally(rows[offered]))
        return given


def _tally(rows: IndexRows) -> Tally:
    return Tally.of(rows["id"], rows["bytes"])


def choose_mixture(config: Config, indexes: dict[str, SourceIndex]) -> Mixture:
    """Take each source's `epochs`, or work them out from the weights and the budget in bytes."""
    limits = {name: limits_of(index, config) for name, index in indexes.items()}
    epochs = {name: source.plain_epochs for name, source in config.sources.items()}
    plain = Mixture(config, epochs, limits)
    weights = {name: source.weight for name, source in config.sources.items() if source.weight}
    if not weights or config.mix.budget_tokens:
        return plain
    held = {name: plain.count(name, index, Account())[draws.TRAIN].bytes for name, index in indexes.items()}
    budget = config.mix.budget_mb * MB if config.mix.budget_mb else sum(held.values())
    by_weight = {}
    for name, weight in weights.items():
        wanted = budget * weight / math.fsum(weights.values())
        if not held[name] or wanted > MAX_EPOCHS * held[name]:
            raise UserError(
                f"sources.{name}.weight asks for {wanted:,.0f} bytes of training text, but the source has "
                f"{held[name]:,} and is repeated {MAX_EPOCHS:,} times at most. Lower the weight or `mix.budget_mb`."
            )
        by_weight[name] = wanted / held[name]
    return Mixture(config, epochs | by_weight, limits)
