"""A set of ids or hashes that fits in memory, to ask about many at once."""

import numpy as np
from numpy.typing import NDArray

from corpusmill.base.text.numbers import Flags, among


def _as_strings(keys: NDArray[np.uint64]) -> NDArray[np.bytes_]:
    return np.ascontiguousarray(keys).view("S16").ravel()


class KeySet:
    """A set of keys, which have the shape (n, 2)."""

    def __init__(self, keys: NDArray[np.uint64]) -> None:
        self._strings = np.unique(_as_strings(keys))

    def holds(self, keys: NDArray[np.uint64]) -> Flags:
        return among(_as_strings(keys), self._strings)
