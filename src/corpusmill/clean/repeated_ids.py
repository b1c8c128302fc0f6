"""Under `id_field`, an id belongs to the first document with it that passes the filters. Later ones are dropped."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from corpusmill.base.text.numbers import Flags, Hashes
from corpusmill.corpus.index import KEPT, IndexRows
from corpusmill.corpus.spill import Groups, Records, SortedPairs

REPEATED_ID = "repeated_id"


class Repeats:
    """The rows whose key came before, to be asked for in reading order."""

    def __init__(self, ascending: Iterator[Records]) -> None:
        self._ascending, self._start = ascending, 0
        self._waiting = np.empty(0, np.int64)

    def among_next(self, count: int) -> Flags:
        end = self._start + count
        while not (self._waiting >= end).any() and (more := next(self._ascending, None)) is not None:
            self._waiting = np.concatenate([self._waiting, more["row"]])
        rows, self._waiting = np.split(self._waiting, [self._waiting.searchsorted(end)])
        flags = np.zeros(count, np.bool_)
        flags[rows - self._start] = True
        self._start = end
        return flags


def repeated_ids(judged: Iterable[IndexRows], count: int, scratch: Path, budget: int) -> Repeats:
    """The rows whose id came before, among all of a source's `count` rows."""
    return repeated_keys(((rows["id"], rows["verdict"] == KEPT) for rows in judged), count, scratch, budget)


def repeated_keys(batches: Iterable[tuple[Hashes, Flags]], count: int, scratch: Path, budget: int) -> Repeats:
    """The rows whose key came before. Each batch has keys of shape (n, 2), and the rows that take part."""
    groups, start = Groups(scratch / "keys", count, budget), 0
    for keys, takes_part in batches:
        groups.add(keys[takes_part], start + np.flatnonzero(takes_part))
        start += len(keys)
    repeats = SortedPairs(scratch / "repeats", budget // 2)
    for later, first, _ in groups.repeats():
        repeats.add(later, first)
    return Repeats(repeats.drain())
