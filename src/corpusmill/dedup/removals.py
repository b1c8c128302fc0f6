"""Which documents give way to which.

`work/dedup/<source>.duplicates` holds a `PAIR` for each exact or near duplicate of that source, in ascending order:
its row in the source's index, and the corpus row of the document that it gave way to. Corpus rows count through all
sources; `DedupFacts.starts` has each source's first. The document that an exact duplicate gave way to
may itself be a near-duplicate of a third.
"""

import heapq
from bisect import bisect_left
from pathlib import Path

import numpy as np

from corpusmill.base.text.numbers import Ints
from corpusmill.corpus.arrays import read_records
from corpusmill.corpus.index import KEPT
from corpusmill.corpus.spill import PAIR, Groups, Records, Spill, pairs
from corpusmill.dedup.corpus import ALREADY_USED, DUPLICATE, Corpus, locate
from corpusmill.engine.paths import Paths

#: Records are put in row order in buckets of this many rows.
BUCKET_ROWS = 1 << 18
_REMOVAL = np.dtype([("row", "<i8"), ("other", "<i8"), ("verdict", "u1")])


class Removals:
    """Takes removals in any order, and gives them back by ascending row."""

    def __init__(self, folder: Path, budget: int) -> None:
        folder.mkdir()
        self._by_row = Spill(folder / "rows", _REMOVAL, budget // 2)
        self._by_winner = Spill(folder / "winners", PAIR, budget // 2)
        self._ready, self._next_bucket = np.empty(0, _REMOVAL), 0

    def add(self, rows: Ints, winners: Ints, verdict: int | Ints) -> None:
        records = np.empty(len(rows), _REMOVAL)
        records["row"], records["other"], records["verdict"] = rows, winners, verdict
        self._by_row.add(records, rows // BUCKET_ROWS)

    def before(self, end: int) -> Records:
        """The removals of rows below `end` that no earlier call gave. An exact match outranks a near one.

        A match in an earlier folder outranks both.
        """
        while self._next_bucket * BUCKET_ROWS < end:
            ready = np.concatenate([self._ready, *self._by_row.drain(self._next_bucket)])
            ready = ready[np.lexsort((ready["verdict"], ready["verdict"] != ALREADY_USED, ready["row"]))]
            self._ready = ready[np.diff(ready["row"], prepend=-1) > 0]
            self._next_bucket += 1
        taken, self._ready = np.split(self._ready, [np.searchsorted(self._ready["row"], end)])
        copies = taken[taken["verdict"] != ALREADY_USED]
        self._by_winner.add(pairs(copies["row"], copies["other"]), copies["other"] // BUCKET_ROWS)
        return taken

    def largest_clusters(self, count: int) -> list[tuple[int, int, int]]:
        """After all were taken: the documents that most others gave way to, as (row, copies, the first copy's row)."""
        clusters: list[tuple[int, int, int]] = []
        for bucket in range(self._next_bucket):
            start = bucket * BUCKET_ROWS
            copies, first = np.zeros(BUCKET_ROWS, np.int64), np.full(BUCKET_ROWS, np.iinfo(np.int64).max)
            for records in self._by_winner.drain(bucket):
                np.add.at(copies, records["other"] - start, 1)
                np.minimum.at(first, records["other"] - start, records["row"])
            winners = np.flatnonzero(copies)
            best = winners[np.argsort(-copies[winners], kind="stable")[:count]].tolist()
            clusters += [(start + row, int(copies[row]), int(first[row])) for row in best]
        return heapq.nlargest(count, clusters, key=lambda cluster: cluster[1])


def find_exact_copies(corpus: Corpus, removals: Removals, folder: Path, budget: int) -> None:
    """Enter the surviving documents whose text, but for its white space, an earlier one has."""
    groups = Groups(folder, corpus.count, budget)
    for source in corpus.indexes:
        for start, rows, _ in corpus.chunks(source):
            alive = np.flatnonzero(rows["verdict"] == KEPT)
            groups.add(rows["wording"][alive], start + alive)
    for copies, firsts, _ in groups.repeats():
        may_go = corpus.have_method(copies, "exact", "near")
        removals.add(copies[may_go], firsts[may_go], DUPLICATE)


def gave_way_to(paths: Paths, starts: dict[str, int], source: str, row: int) -> tuple[str, int] | None:
    """The source and index row of the document that a finished run dropped this one for, if it is a copy."""
    path = paths.file("dedup", "duplicates", source=source)

    def record(place: int) -> np.void:
        found: np.void = read_records(path, PAIR, place, 1)[0]
        return found

    places = range(path.stat().st_size // PAIR.itemsize)
    place = bisect_left(places, row, key=lambda place: int(record(place)["row"]))
    if place not in places or record(place)["row"] != row:
        return None
    return locate(starts, int(record(place)["other"]))
