"""Finding the documents that share an n-gram with an evaluation file."""

from collections.abc import Iterable
from itertools import islice

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from corpusmill.corpus.spill import Records, distinct
from corpusmill.dedup.corpus import HIT
from corpusmill.dedup.shingles import shingles
from corpusmill.text import arrays
from corpusmill.text.arrays import offsets_of
from corpusmill.text.numbers import Hashes

_SIEVE_BITS = 25


def ngrams_of(texts: Iterable[str], size: int) -> Hashes:
    """The distinct n-grams, in order."""
    found, remaining = [np.empty(0, np.uint64)], iter(texts)
    while batch := list(islice(remaining, 1000)):
        found += [hashes for _, hashes, _ in shingles(pa.array(batch, pa.string()), size)]
    return distinct(np.concatenate(found))


class NgramIndex:
    """Sorted n-gram hashes, each once for every evaluation file that holds it, beside the numbers of those files."""

    def __init__(self, hashes: Hashes, files: NDArray[np.uint32], size: int) -> None:
        self._hashes, self._files, self._size = hashes, files, size
        # One look-up here spares most n-grams a binary search.
        self._sieve = np.zeros(1 << _SIEVE_BITS, bool)
        for some in np.array_split(hashes, 1 + len(hashes) // 1_000_000):
            self._sieve[some >> np.uint64(64 - _SIEVE_BITS)] = True

    def hits(self, texts: pa.Array, first_row: int) -> Records:
        """Each pair of a text and a file once."""
        found = [np.empty(0, np.int64)]
        for first, hashes, offsets in shingles(texts, self._size):
            places = np.flatnonzero(self._sieve[(hashes >> np.uint64(64 - _SIEVE_BITS)).view(np.int64)])
            places = places[np.argsort(hashes[places])]
            starts = np.searchsorted(self._hashes, hashes[places])
            spans = offsets_of(np.searchsorted(self._hashes, hashes[places], "right") - starts)
            match = arrays.owners(spans)
            rows = first + np.searchsorted(offsets, places[match], "right") - 1
            found.append(distinct(rows << 32 | self._files[starts[match] + arrays.ranks(spans)]))
        packed = distinct(np.concatenate(found))
        hits = np.empty(len(packed), HIT)
        hits["row"], hits["file"] = first_row + (packed >> 32), packed & 0xFFFFFFFF
        return hits
