"""Hashes of texts, words and runs of words, for many at once. They are the same wherever a text lies in its batch."""

from functools import cache
from itertools import pairwise

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from xxhash import xxh3_128_digest

from corpusmill.text.arrays import flat
from corpusmill.text.numbers import Flags, Hashes, Ints, scramble

_BASE = 0x9E3779B97F4A7C15


@cache
def _powers(base: int, bits: int) -> Hashes:
    return np.cumprod(np.full(1 << bits, base, np.uint64), dtype=np.uint64)


class SpanHasher:
    """A polynomial hash, which gives any span from two running sums."""

    def __init__(self, items: NDArray[np.unsignedinteger]) -> None:
        bits = len(items).bit_length()
        self._inverse_powers = _powers(pow(_BASE, -1, 2**64), bits)
        self._sums = np.zeros(len(items) + 1, np.uint64)
        np.cumsum(items * _powers(_BASE, bits)[: len(items)], out=self._sums[1:])

    def of(self, starts: Ints, ends: Ints) -> Hashes:
        return scramble((self._sums[ends] - self._sums[starts]) * self._inverse_powers[starts])


def word_breaks(points: NDArray[np.uint32], places: Ints, mean_length: int) -> Flags:
    """Which of `places` begin a stand-in for a word, in a script without spaces.

    The two characters at a place decide, so a passage is cut alike wherever it occurs.
    """
    pair = points[places - 1].astype(np.uint64) << np.uint64(32) | points[places]
    return np.asarray(scramble(pair) % np.uint64(mean_length) == 0)


def text_hashes(texts: pa.Array) -> pa.Array:
    """A column with the 128-bit hash of each text."""
    data, offsets = flat(texts)
    view = data.data
    digests = [xxh3_128_digest(view[start:end]) for start, end in pairwise(offsets.tolist())]
    return pa.Array.from_buffers(pa.binary(16), len(texts), [None, pa.py_buffer(b"".join(digests))])
