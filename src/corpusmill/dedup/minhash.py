"""MinHash signatures: the share of places in which two agree estimates the Jaccard similarity of their shingles."""

from collections.abc import Iterable, Iterator
from math import ceil
from pathlib import Path

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from corpusmill.base.text.numbers import Flags, Ints, scramble
from corpusmill.corpus.arrays import read_records
from corpusmill.dedup.corpus import Corpus
from corpusmill.dedup.shingles import shingles

HASHES = 128
#: The low bits of each minimum. A text too short for one shingle has all bits set, and matches nothing.
SIGNATURE = np.dtype(("<u2", HASHES))
NO_SIGNATURE = 0xFFFF
#: Signatures in memory at a time: 4 MB.
STEP_ROWS = 1 << 14

Signatures = NDArray[np.uint16]

# Each odd multiplier permutes the 32-bit numbers.
_MULTIPLIERS = scramble(np.arange(1, HASHES + 1, dtype=np.uint64)).astype(np.uint32) | np.uint32(1)


def sign(texts: pa.Array, ngram: int) -> Signatures:
    minima = np.full((HASHES, len(texts)), 2**32 - 1, np.uint32)
    for first, hashes, offsets in shingles(texts, ngram):
        present = np.flatnonzero(np.diff(offsets))
        short, starts = hashes.astype(np.uint32), offsets[present]
        permuted, found = np.empty_like(short), np.empty((HASHES, len(present)), np.uint32)
        for multiplier, lowest in zip(_MULTIPLIERS, found, strict=True):
            np.minimum.reduceat(np.multiply(short, multiplier, out=permuted), starts, out=lowest)
        minima[:, first + present] = np.minimum(minima[:, first + present], found)
    return np.ascontiguousarray(minima.T, "<u2")


def similar(these: Signatures, those: Signatures, threshold: float) -> Flags:
    return np.asarray((these == those).sum(axis=-1) >= ceil(threshold * HASHES))


def write_signatures(batches: Iterable[pa.Array], ngram: int, path: Path) -> int:
    """Write a signature for each text. Returns their number."""
    with path.open("wb") as file:
        for texts in batches:
            for start in range(0, len(texts), STEP_ROWS):
                file.write(sign(texts.slice(start, STEP_ROWS), ngram).data)
        return file.tell() // SIGNATURE.itemsize


class SignatureFiles:
    """The signatures of all parts, by corpus row. They stay on disk."""

    def __init__(self, corpus: Corpus) -> None:
        sizes = dict(corpus.earlier)
        for source in corpus.config.signed_sources:
            parts = corpus.indexes[source].parts
            sizes |= {corpus.paths.file("minhash", source=source, part=part): len(span) for part, span in parts.items()}
        self._files = list(sizes)
        self._starts = np.cumsum([0, *sizes.values()])[:-1]

    def run(self, row: int, count: int) -> Signatures:
        """Consecutive rows of one part."""
        part = np.searchsorted(self._starts, row, "right") - 1
        return read_records(self._files[part], SIGNATURE, row - self._starts[part], count)

    def take(self, rows: Ints) -> Signatures:
        result = np.empty((len(rows), HASHES), np.uint16)
        for places in self._neighbours(rows):
            first, last = rows[places[[0, -1]]]
            result[places] = self.run(first, last - first + 1)[rows[places] - first]
        return result

    def _neighbours(self, rows: Ints) -> Iterator[Ints]:
        """The places of rows that are close enough for one read."""
        order = np.argsort(rows)
        ascending = rows[order]
        parts = np.searchsorted(self._starts, ascending, "right")
        apart = (np.diff(ascending) > 256) | (np.diff(parts) > 0) | (np.diff(ascending // STEP_ROWS) > 0)
        yield from np.split(order, np.flatnonzero(apart) + 1) if len(rows) else ()
