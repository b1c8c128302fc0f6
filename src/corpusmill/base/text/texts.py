"""The buffer and offsets of `arrays.flat` as one value, which the encoders pass around."""

from __future__ import annotations

from collections.abc import Iterator, Sequence, Sized
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from corpusmill.base.text.arrays import chunks, compute, flat, strings
from corpusmill.base.text.numbers import offsets_of

#: The ids of all texts in a row, and how many belong to each text.
FlatIds = tuple[NDArray[np.uint32], NDArray[np.int64]]


def lengths_of(values: Sequence[Sized]) -> NDArray[np.int64]:
    return np.fromiter(map(len, values), np.int64, len(values))


@dataclass(frozen=True)
class Texts:
    """Many texts in one buffer. Text `i` is `data[offsets[i]:offsets[i + 1]]`, in UTF-8, and the offsets start at 0."""

    data: NDArray[np.uint8]
    offsets: NDArray[np.int64]

    @classmethod
    def of(cls, texts: pa.Array | Sequence[str]) -> Texts:
        if isinstance(texts, pa.ChunkedArray):
            texts = texts.combine_chunks()
        if isinstance(texts, pa.Array):
            return cls(*flat(texts))
        return cls.of_bytes([text.encode() for text in texts])

    @classmethod
    def of_bytes(cls, texts: Sequence[bytes]) -> Texts:
        return cls(np.frombuffer(b"".join(texts), np.uint8), offsets_of(lengths_of(texts)))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, index: int) -> NDArray[np.uint8]:
        return self.data[self.offsets[index] : self.offsets[index + 1]]

    def take(self, places: NDArray[np.int64]) -> Texts:
        return Texts(*flat(compute("take", self.as_strings(), places)))

    def as_strings(self) -> pa.Array:
        return strings(self.data, self.offsets)

    def as_bytes(self) -> list[bytes]:
        data = self.data.data
        return [data[start:stop].tobytes() for start, stop in pairwise(self.offsets.tolist())]

    def batches(self, size: int, count: int) -> Iterator[Texts]:
        """Runs of at most `count` texts and `size` bytes, or one larger text."""
        for chunk in chunks(self.offsets, size, count):
            offsets = self.offsets[chunk.start : chunk.stop + 1]
            yield Texts(self.data[offsets[0] : offsets[-1]], offsets - offsets[0])
