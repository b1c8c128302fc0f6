"""Hashes of texts, words and runs of words, for many at once. They are the same wherever a text lies in its batch."""

from functools import cache
from itertools import pairwise

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from xxhash import xxh3_128, xxh3_128_digest

from corpusmill.base.text.arrays import CHUNK_BYTES, chunks, flat, snapped, without_bytes
from corpusmill.base.text.numbers import Bytes, Flags, Hashes, Ints, among, scramble

_BASE = 0x9E3779B97F4A7C15
_SPACE = ord(" ")
_WIDE_SPACES = "\u1680\u2028\u2029\u202f\u205f\u3000" + "".join(map(chr, range(0x2000, 0x200B)))
#: The white space beyond ASCII as numbers, by its length in UTF-8. It begins with 0xC2, or with 0xE1 to 0xE3.
_OTHER_SPACES = {2: np.array([0xC285, 0xC2A0]), 3: np.sort([int.from_bytes(space.encode()) for space in _WIDE_SPACES])}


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
    return _as_column(digests)


def wording_hashes(texts: pa.Array) -> pa.Array:
    """`text_hashes` of the texts with one space between their words, and none around them.

    Control characters count as white space. Where a word ends still matters, so `1 23` differs from `12 3`.
    """
    data, offsets = flat(texts)
    digests: list[bytes] = []
    for chunk in chunks(offsets):
        bounds = offsets[chunk.start : chunk.stop + 1]
        some = data[bounds[0] : bounds[-1]]
        digests += [_long_wording(some)] if len(some) > CHUNK_BYTES else _short_wordings(some, bounds - bounds[0])
    return _as_column(digests)


def _short_wordings(data: Bytes, offsets: Ints) -> list[bytes]:
    spaced, removed = _single_spaced(data)
    bounds = (offsets - removed.searchsorted(offsets)).tolist()
    return [xxh3_128_digest(spaced[start:end].strip()) for start, end in pairwise(bounds)]


def _long_wording(data: Bytes) -> bytes:
    """A piece at a time, so that a huge document is not copied."""
    digest, has_begun, is_after_space = xxh3_128(), False, False
    cuts = snapped(data, np.append(np.arange(0, len(data), CHUNK_BYTES), len(data)))
    for start, end in pairwise(cuts.tolist()):
        piece, _ = _single_spaced(data[start:end])
        is_after_space |= piece.startswith(b" ")
        if words := piece.strip():
            digest.update(b" " * (has_begun and is_after_space) + words)
            has_begun, is_after_space = True, piece.endswith(b" ")
    return digest.digest()


def _single_spaced(data: Bytes) -> tuple[bytes, Ints]:
    """The text with a space in place of each run of white space, and the places of the bytes that this removed."""
    spaced = np.maximum(data, np.full(len(data), _SPACE, np.uint8))  # Against a scalar it is ten times slower.
    leading = np.flatnonzero((data == 0xC2) | (data - np.uint8(0xE1) <= 0xE3 - 0xE1))
    for length, spaces in _OTHER_SPACES.items():
        starts = leading.compress((data.take(leading) == 0xC2) == (length == 2))
        characters: Ints = np.zeros(len(starts), np.int64)
        for at in range(length):
            characters = characters << 8 | data[starts + at]
        spaced[starts[among(characters, spaces), None] + np.arange(length)] = _SPACE
    is_space = spaced == _SPACE
    removed = np.flatnonzero(is_space[1:] & is_space[:-1]) + 1
    return without_bytes(spaced, removed).tobytes(), removed


def _as_column(digests: list[bytes]) -> pa.Array:
    return pa.Array.from_buffers(pa.binary(16), len(digests), [None, pa.py_buffer(b"".join(digests))])
