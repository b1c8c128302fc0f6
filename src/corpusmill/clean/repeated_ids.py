"""Under `id_field`, an id belongs to the first document with it that passes the filters. Later ones are dropped."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from corpusmill.corpus.index import KEPT, IndexRows
from corpusmill.corpus.spill import Groups, Records, SortedPairs
from corpusmill.text.numbers import Flags

REPEATED_ID = "repeated_id"


class Repeats:
    """The rows whose id came before, to be asked for in reading order."""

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
    """From all of a source's `count` rows."""
    groups, start = Groups(scratch / "ids", count, budget), 0
    for rows in judged:
        passed = np.flatnonzero(rows["verdict"] == KEPT)
        groups.add(rows["id"][passed], start + passed)
        start += len(rows)
    repeats = SortedPairs(scratch / "repeats", budget // 2)
    for later, first, _ in groups.repeats():
        repeats.add(later, first)
    return Repeats(repeats.drain())
