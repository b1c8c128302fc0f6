"""From the documents that `remove` lists to all their copies, and to the shards that hold those."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from corpusmill.base.paths import Paths
from corpusmill.corpus.accounts import Tally
from corpusmill.corpus.arrays import read_records, record_chunks
from corpusmill.corpus.index import CHUNK_ROWS, KEPT, IndexRows, SourceIndex, text_keys
from corpusmill.corpus.key_set import KeySet
from corpusmill.corpus.spill import PAIR
from corpusmill.shuffle.layout import Layout
from corpusmill.shuffle.mixing import Mixture, Picks
from corpusmill.text.numbers import Ints

#: What `lookup` writes: a row of its part, and the number of an entry that means it.
LISTED = np.dtype([("row", "<i8"), ("entry", "<i8")])
#: What `remove` writes for each listed document and each copy of one, also where it had been dropped before.
GONE = np.dtype([("id", "<u8", 2), ("verdict", "u1")])


def removed_ids(path: Path, *, dropped_too: bool = False) -> KeySet:
    """Under `id_field`, a dropped record may have the id of a kept one."""
    gone = read_records(path, GONE)
    return KeySet(gone["id"] if dropped_too else gone["id"][gone["verdict"] == KEPT])


class Takedown:
    """Rows count through all sources, from `starts`."""

    def __init__(self, paths: Paths, indexes: dict[str, SourceIndex], starts: dict[str, int], listed: Ints) -> None:
        self._paths, self._indexes, self._starts = paths, indexes, starts
        self._rows, before = np.unique(listed), 0
        while len(self._rows) > before:
            before = len(self._rows)
            self._rows = np.unique(np.concatenate([self._rows, *self._same_texts(), *self._clustered()]))

    def chunks(self, source: str) -> Iterator[tuple[int, IndexRows, Ints]]:
        """The chunks of a source's index that hold any, each with its first row and their places in it."""
        index, own = self._indexes[source], self._rows - self._starts[source]
        for start in range(0, index.count, CHUNK_ROWS):
            count = min(CHUNK_ROWS, index.count - start)
            if len(places := own[slice(*own.searchsorted([start, start + count]))] - start):
                yield start, index.rows(start, count), places

    def rows(self, source: str) -> Iterator[IndexRows]:
        return (rows[places] for _, rows, places in self.chunks(source))

    def _same_texts(self) -> Iterator[Ints]:
        found = (rows[rows["bytes"] > 0] for source in self._indexes for rows in self.rows(source))
        texts = KeySet(
            np.concatenate([np.empty((0, 2), np.uint64), *(keys for rows in found for keys in text_keys(rows))])
        )
        for source, index in self._indexes.items():
            for start, rows in index.chunks():
                cleaned, as_read = map(texts.holds, text_keys(rows))
                yield self._starts[source] + start + np.flatnonzero(cleaned | as_read)

    def _clustered(self) -> Iterator[Ints]:
        """Those that one of them gave way to in `dedup`, and those that gave way to one."""
        for source, first in self._starts.items():
            for pairs in record_chunks(self._paths.duplicates(source), PAIR, CHUNK_ROWS):
                copies, winners = first + pairs["row"], pairs["other"]
                yield winners[np.isin(copies, self._rows)]
                yield copies[np.isin(winners, self._rows)]

    def picks(self, source: str, mixture: Mixture) -> Iterator[Picks]:
        """Every copy that the mix draws of them."""
        for start, rows, places in self.chunks(source):
            for copy in mixture.copies(source):
                picks = mixture.pick(source, copy, start, rows)
                yield picks.where(np.isin(picks.places, places))


def by_shard(layout: Layout, picks: Picks) -> Iterator[tuple[int, Tally]]:
    numbers = layout.shards_of(picks)
    return ((number, picks.where(numbers == number).tally) for number in np.unique(numbers).tolist())
