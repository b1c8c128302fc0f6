"""Grouping more records than fit in memory."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from corpusmill.base.text.numbers import Ints

Records = NDArray[np.void]

KEYED = np.dtype([("key", "<u8", 2), ("row", "<i8")])
#: A document and an earlier one, by their rows in the corpus.
PAIR = np.dtype([("row", "<i8"), ("other", "<i8")])


def pairs(rows: Ints, others: Ints) -> Records:
    return np.column_stack((rows, others)).astype("<i8", copy=False).view(PAIR).ravel()


def distinct(numbers: NDArray[Any]) -> NDArray[Any]:
    """`np.unique` by sorting in place, which for hashes is faster and needs less memory."""
    numbers.sort()
    return numbers.compress(np.append(True, numbers[1:] != numbers[:-1])[: len(numbers)])


class Spill:
    """Records in numbered buckets, each in order of arrival. Past `budget` bytes they move to files."""

    def __init__(self, folder: Path, dtype: np.dtype[np.void], budget: int) -> None:
        self._folder, self._dtype, self._budget = folder, dtype, budget
        self._held: defaultdict[int, list[Records]] = defaultdict(list)
        self._held_bytes = 0
        folder.mkdir()

    def add(self, records: Records, buckets: NDArray[np.integer]) -> None:
        if not len(records):
            return
        order = np.argsort(buckets.astype(np.min_scalar_type(buckets.max())), kind="stable")
        for chosen in np.split(order, np.flatnonzero(np.diff(buckets[order])) + 1):
            self._held[int(buckets[chosen[0]])].append(records.take(chosen))
            # An array's own overhead counts when there are thousands of buckets.
            self._held_bytes += len(chosen) * self._dtype.itemsize + 200
        if self._held_bytes > self._budget:
            while self._held:
                bucket, held = self._held.popitem()
                with (self._folder / str(bucket)).open("ab") as file:
                    file.writelines(some.data for some in held)
            self._held_bytes = 0

    def drain(self, bucket: int) -> Iterator[Records]:
        """A bucket's records, at most `budget` bytes at a time. They are gone afterwards."""
        path = self._folder / str(bucket)
        if path.exists():
            with path.open("rb") as file:
                while len(records := np.fromfile(file, self._dtype, max(1, self._budget // self._dtype.itemsize))):
                    yield records
            path.unlink()
        if bucket in self._held:
            yield np.concatenate(self._held.pop(bucket))


class SortedPairs:
    """Takes pairs in any order, and gives each back once, in ascending order."""

    #: A bucket holds the pairs of 2 ** 14 rows: at most a few dozen for each.
    _BITS = 14

    def __init__(self, folder: Path, budget: int) -> None:
        self._spill = Spill(folder, np.dtype([("packed", "<i8")]), budget)
        self._buckets: set[int] = set()

    def add(self, rows: Ints, others: Ints) -> None:
        buckets, places = np.divmod(rows, 1 << self._BITS)
        self._spill.add((places << 48 | others).view([("packed", "<i8")]), buckets)
        self._buckets.update(distinct(buckets).tolist())

    def drain(self) -> Iterator[Records]:
        for bucket in sorted(self._buckets):
            packed = distinct(np.concatenate(list(self._spill.drain(bucket)))["packed"])
            yield pairs(bucket << self._BITS | packed >> 48, packed & (2**48 - 1))


class Groups:
    """Finds the rows that share a key. Memory follows `budget`, however many rows there are or share one key."""

    def __init__(self, folder: Path, count: int, budget: int) -> None:
        self._spill = Spill(folder, KEYED, budget)
        # Sorting takes several times the records' size. A partition fits one step, unless a key is crowded.
        self._step = max(8, budget // 5 // KEYED.itemsize)
        self._partitions = 1 + count * 5 // 4 // self._step

    def add(self, keys: NDArray[np.uint64], rows: Ints) -> None:
        """Add rows with keys of shape (n, 2), whose first word is uniform. A key's rows must come in order."""
        records = np.empty(len(rows), KEYED)
        records["key"], records["row"] = keys, rows
        self._spill.add(records, keys[:, 0] % np.uint64(self._partitions))

    def repeats(self) -> Iterator[tuple[Ints, Ints, Ints]]:
        """Rows whose key came before, each with the first row of that key and with the one just before it."""
        for partition in range(self._partitions):
            # Of each key so far, the first and the latest record.
            carried = np.empty(0, KEYED)
            for arrived in self._spill.drain(partition):
                for records in np.array_split(arrived, 1 + len(arrived) // self._step):
                    records = np.concatenate((carried, records))
                    later, first, previous = _earlier(records["key"])
                    new, rows = later >= len(carried), records["row"]
                    yield rows[later[new]], rows[first[new]], rows[previous[new]]
                    carried = np.delete(records, previous[previous != first])


def _earlier(keys: NDArray[np.uint64]) -> tuple[Ints, Ints, Ints]:
    """The places whose key occurs before, with the first and the previous place of that key."""
    # Most keys are unique. A fast sort on one word leaves few for the stable sort on both.
    order = np.argsort(keys[:, 0])
    same = np.diff(keys[:, 0][order]) == 0
    shared = np.sort(order[np.append(same, False) | np.append(False, same)])
    shared = shared[np.lexsort(keys[shared].T)]
    begins = np.ones(len(shared), bool)
    begins[1:] = (keys[shared[1:]] != keys[shared[:-1]]).any(axis=1)
    later = np.flatnonzero(~begins)
    return shared[later], shared[begins][np.cumsum(begins)[later] - 1], shared[later - 1]
