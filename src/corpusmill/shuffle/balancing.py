"""Cutting one split into shards of equal size, from its documents' ids and sizes alone."""

import heapq
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import accumulate

import numpy as np
from numpy.typing import NDArray

from corpusmill.engine.accounts import Tally
from corpusmill.shuffle.mixing import Picks

#: This many of the largest documents per shard are placed one by one. Any other is at most 0.5% of a shard.
PLACED_PER_SHARD = 200
BINS_PER_SHARD = 1024
_LARGE = np.dtype([("size", "i8"), ("key", "u8"), ("ordinal", "u8")])


@dataclass(frozen=True)
class Cutting:
    """A split's division. Documents in `placed` go to `placed_in`, and any other by its key's range between `cuts`."""

    cuts: NDArray[np.uint64]
    placed: NDArray[np.uint64]
    placed_in: NDArray[np.uint32]

    def shards_of(self, keys: NDArray[np.uint64], ordinals: NDArray[np.uint64]) -> NDArray[np.uint32]:
        shards = self.cuts.searchsorted(keys, "right").astype(np.uint32)
        if len(self.placed):
            at = np.minimum(self.placed.searchsorted(ordinals), len(self.placed) - 1)
            found = self.placed[at] == ordinals
            shards[found] = self.placed_in[at[found]]
        return shards


def shuffle_keys(picks: Picks, seed: int) -> NDArray[np.uint64]:
    """The keys by which documents are cut into shards. They have 63 bits, so that a cut can lie past the last."""
    return picks.draw(seed, "shard") >> np.uint64(1)


def cut_shuffled(documents: Iterable[Picks], count: int, seed: int) -> Cutting:
    """Place the largest documents into the emptiest shards, then top each shard up along a seeded hash."""
    bits = min(23, (count * BINS_PER_SHARD).bit_length())
    shift = np.uint64(63 - bits)
    bins = np.zeros(1 << bits, np.int64)
    wanted = count * PLACED_PER_SHARD
    large, floor = np.empty(0, _LARGE), 0
    for picks in documents:
        keys = shuffle_keys(picks, seed)
        np.add.at(bins, keys >> shift, picks.sizes)
        rivals = picks.sizes >= floor
        found = np.empty(int(rivals.sum()), _LARGE)
        found["size"], found["key"], found["ordinal"] = picks.sizes[rivals], keys[rivals], picks.ordinals[rivals]
        large = np.concatenate([large, found])
        if len(large) > 1.5 * wanted:
            large = _largest(large, wanted)
            floor = large["size"][-1]
    large = _largest(large, wanted)
    np.subtract.at(bins, large["key"] >> shift, large["size"])

    placed_in, loads = _place(large["size"], count)
    edges = np.concatenate([[0], np.cumsum(bins, out=bins)])
    goals = np.array(list(accumulate(_top_ups(loads, int(edges[-1]))))[:-1], np.int64)
    above = np.clip(edges.searchsorted(goals), 1, len(bins))
    nearest = above - (goals - edges[above - 1] < edges[above] - goals)
    by_ordinal = np.argsort(large["ordinal"])
    return Cutting(nearest.astype(np.uint64) << shift, large["ordinal"][by_ordinal], placed_in[by_ordinal])


def _largest(documents: NDArray[np.void], count: int) -> NDArray[np.void]:
    return documents[np.lexsort((documents["ordinal"], documents["key"], -documents["size"]))[:count]]


def _place(sizes: NDArray[np.int64], count: int) -> tuple[NDArray[np.uint32], list[int]]:
    emptiest = [(0, shard) for shard in range(count)]
    placed_in = np.empty(len(sizes), np.uint32)
    for place, size in enumerate(map(int, sizes)):
        load, shard = emptiest[0]
        placed_in[place] = shard
        heapq.heapreplace(emptiest, (load + size, shard))
    return placed_in, [load for load, _ in sorted(emptiest, key=lambda entry: entry[1])]


def _top_ups(loads: list[int], remaining: int) -> list[int]:
    """Share out the remaining bytes so that the shards that take any end up level."""
    ascending = sorted(loads)
    level = min((remaining + held) // number for number, held in enumerate(accumulate(ascending), 1))
    return [max(0, level - load) for load in loads]


def cut_in_order(documents: Callable[[], Iterable[Picks]], count: int, whole: Tally) -> Cutting:
    """Cut between the documents nearest to equal shares of the bytes, leaving no shard empty. Keys are ordinals."""
    goals = np.array([2 * whole.bytes * shard // count for shard in range(1, count)], np.int64)
    firsts = np.zeros(count - 1, np.int64)
    offset = 0
    for picks in documents():
        doubled_middles = 2 * (offset + np.cumsum(picks.sizes)) - picks.sizes
        firsts += doubled_middles.searchsorted(goals)
        offset += int(picks.sizes.sum())
    least = np.arange(1, count)
    firsts = least + np.maximum.accumulate(np.clip(firsts - least, 0, whole.documents - count))

    cuts = np.empty(count - 1, np.uint64)
    seen = 0
    for picks in documents():
        here = (firsts >= seen) & (firsts < seen + len(picks.ordinals))
        cuts[here] = picks.ordinals[firsts[here] - seen]
        seen += len(picks.ordinals)
    return Cutting(cuts, np.empty(0, np.uint64), np.empty(0, np.uint32))
