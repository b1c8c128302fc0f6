"""Arrays of numbers, for code that needs no Arrow."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Bytes = NDArray[np.uint8]
Columns = dict[str, NDArray[Any]]
Flags = NDArray[np.bool_]
Hashes = NDArray[np.uint64]
Ints = NDArray[np.int64]


def scramble(values: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """The finalizer of SplitMix64."""
    values = (values ^ (values >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    values = (values ^ (values >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return values ^ (values >> np.uint64(31))


def among(values: NDArray[Any], ascending: NDArray[Any]) -> Flags:
    """Which values are in `ascending`. Unlike `np.isin`, it does not sort that again."""
    if not len(ascending):
        return np.zeros(len(values), np.bool_)
    return np.asarray(ascending.take(ascending.searchsorted(values), mode="clip") == values)
