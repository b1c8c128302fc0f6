"""The indexes of all sources as one run of rows, in the order in which copies win."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterator
from itertools import accumulate
from pathlib import Path

import numpy as np

from corpusmill.base.text.numbers import Flags, Ints
from corpusmill.clean.facts import Excerpt
from corpusmill.clean.judge import code_of
from corpusmill.clean.samples import excerpts
from corpusmill.config import Config
from corpusmill.corpus.arrays import read_records
from corpusmill.corpus.index import CHUNK_ROWS, KEPT, IndexRows, SourceIndex
from corpusmill.dedup.settings import Method
from corpusmill.engine.paths import Paths

#: The reasons that `dedup` gives. They have the same codes in every run.
REASONS = ("kept", "duplicate", "near_duplicate", "contaminated")
DUPLICATE, NEAR_DUPLICATE, CONTAMINATED = 1, 2, 3
#: A further one under `extends`.
ALREADY_USED, USED_REASON = 4, "already_used"

#: What `overlap` writes: a row of its part, and an evaluation file that shares an n-gram with it.
HIT = np.dtype([("row", "<i8"), ("file", "<u4")])


def locate(starts: dict[str, int], row: int) -> tuple[str, int]:
    """The source of a corpus row, and the row within it."""
    source = list(starts)[bisect_right(list(starts.values()), row) - 1]
    return source, row - starts[source]


class Corpus:
    def __init__(self, paths: Paths, config: Config, indexes: dict[str, SourceIndex], earlier: dict[Path, int]) -> None:
        """Take indexes with the filters' verdicts. `earlier` has the rows in each file of earlier signatures.

        Those rows come first, and are in no index.
        """
        self.paths, self.config, self.indexes, self.earlier = paths, config, indexes, earlier
        self.earlier_rows = sum(earlier.values())
        *starts, self.count = accumulate((index.count for index in self.indexes.values()), initial=self.earlier_rows)
        #: The corpus row of each source's first record.
        self.starts = dict(zip(self.indexes, starts, strict=True))
        self.reasons = [*REASONS, USED_REASON] if config.extends else list(REASONS)
        self._codes = {
            source: np.array([code_of(reason, self.reasons) for reason in index.reasons], np.uint8)
            for source, index in self.indexes.items()
        }

    def have_method(self, rows: Ints, *methods: Method) -> Flags:
        """Whether each row is of a source with one of these methods."""
        by_source = [False, *(self.config.dedup_method(source) in methods for source in self.indexes)]
        return np.array(by_source)[np.searchsorted(list(self.starts.values()), rows, "right")]

    def chunks(self, source: str, size: int = CHUNK_ROWS) -> Iterator[tuple[int, IndexRows, IndexRows]]:
        """A source's rows, each chunk with its first corpus row and with the `HIT`s that made some contaminated.

        Those are out before any copies are compared, so that they cannot remove a clean twin.
        """
        index = self.indexes[source]
        for part, span in index.parts.items():
            hits = np.empty(0, HIT)
            if self.config.dedup.decontaminate:
                hits = read_records(self.paths.file("overlap", source=source, part=part), HIT)
            for start in range(0, len(span), size):
                rows = index.rows(span.start + start, min(size, len(span) - start))
                verdicts = rows["verdict"]
                verdicts[:] = self._codes[source][verdicts]
                here = hits[(hits["row"] >= start) & (hits["row"] < start + len(rows))]
                here = here[verdicts[here["row"] - start] == KEPT]
                verdicts[here["row"] - start] = CONTAMINATED
                yield self.starts[source] + span.start + start, rows, here

    def excerpts(self, rows: Collection[int]) -> dict[int, Excerpt]:
        by_source = defaultdict(list)
        for source, row in (locate(self.starts, row) for row in rows):
            by_source[source].append(row)
        found = {}
        for source, held in by_source.items():
            for row, excerpt in excerpts(self.indexes[source].files, held).items():
                excerpt.source = source
                found[self.starts[source] + row] = excerpt
        return found
