"""Seeded draws that depend on one document alone, so that adding a source changes no other document's."""

from collections.abc import Callable, Iterable

import numpy as np
import xxhash
from numpy.typing import NDArray

from corpusmill.base.text.numbers import Flags, Hashes, Ints, scramble

TRAIN, VALID, TEST = range(3)
_BIN_SHIFT = 48


def draw(ids: NDArray[np.uint64], seed: int, purpose: str) -> Hashes:
    """A uniform 64-bit number for each id. Draws for different purposes are independent."""
    salt = np.uint64(xxhash.xxh3_64_intdigest(purpose.encode(), seed))
    return scramble(scramble(ids[:, 0] ^ salt) + ids[:, 1])


def limit_of(share: float) -> int:
    return min(int(share * 2**64), 2**64 - 1)


def below(draws: Hashes, share: float) -> Flags:
    return draws < np.uint64(limit_of(share))


def cutoff(documents: Callable[[], Iterable[tuple[Hashes, Ints]]], wanted: int) -> int:
    """The limit on the draws below which the documents' amounts come nearest to `wanted`. It takes two passes.

    It lies midway between two draws, so that it can be stored as a share.
    """
    bins = np.zeros(1 << 64 - _BIN_SHIFT, np.int64)
    for draws, amounts in documents():
        np.add.at(bins, draws >> np.uint64(_BIN_SHIFT), amounts)
    last = min(int(np.cumsum(bins).searchsorted(wanted)), len(bins) - 1)

    inside: list[tuple[int, int]] = []
    for draws, amounts in documents():
        here = draws >> np.uint64(_BIN_SHIFT) == last
        inside += zip(draws[here].tolist(), amounts[here].tolist(), strict=True)
    inside.sort()

    reached = np.cumsum([bins[:last].sum(), *(amount for _, amount in inside)])
    taken = int(np.abs(reached - wanted).argmin())
    edges = [last << _BIN_SHIFT, *(number for number, _ in inside), (last + 1 << _BIN_SHIFT) - 2]
    return (edges[taken] + edges[taken + 1]) // 2 + 1
