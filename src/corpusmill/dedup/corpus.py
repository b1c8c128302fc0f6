"""The indexes of all sources as one run of rows, in the order in which copies win."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterator
from itertools import accumulate

import numpy as np

from corpusmill.clean.judge import code_of
from corpusmill.clean.samples import Excerpt, excerpts
from corpusmill.corpus.index import CHUNK_ROWS, KEPT, IndexRows, SourceIndex
from corpusmill.jobs.project import Project
from corpusmill.stages.dedup import overlap_file

#: The reasons that `dedup` gives. They have the same codes in every run.
REASONS = ("kept", "duplicate", "near_duplicate", "contaminated")
DUPLICATE, NEAR_DUPLICATE, CONTAMINATED = 1, 2, 3

#: What `overlap` writes: a row of its part, and an evaluation file that shares an n-gram with it.
HIT = np.dtype([("row", "<i8"), ("file", "<u4")])


def locate(starts: dict[str, int], row: int) -> tuple[str, int]:
    """The source of a corpus row, and the row within it."""
    source = list(starts)[bisect_right(list(starts.values()), row) - 1]
    return source, row - starts[source]


class Corpus:
    def __init__(self, project: Project) -> None:
        self._project = project
        self.indexes = {source: SourceIndex(project, source, final=False) for source in project.config.sources}
        *starts, self.count = accumulate((index.count for index in self.indexes.values()), initial=0)
        #: The corpus row of each source's first record.
        self.starts = dict(zip(self.indexes, starts, strict=True))
        self.reasons = list(REASONS)
        self._codes = {
            source: np.array([code_of(reason, self.reasons) for reason in index.reasons], np.uint8)
            for source, index in self.indexes.items()
        }

    def chunks(self, source: str, size: int = CHUNK_ROWS) -> Iterator[tuple[int, IndexRows, IndexRows]]:
        """A source's rows, each chunk with its first corpus row and with the `HIT`s that made some contaminated.

        Those are out before any copies are compared, so that they cannot remove a clean twin.
        """
        index = self.indexes[source]
        for part, span in index.parts.items():
            hits = np.empty(0, HIT)
            if self._project.config.dedup.decontaminate:
                hits = np.fromfile(overlap_file(self._project.paths, source, part), HIT)
            for start in range(0, len(span), size):
                rows = index.rows(span.start + start, min(size, len(span) - start))
                verdicts = rows["verdict"]
                verdicts[:] = self._codes[source][verdicts]
                here = hits[(hits["row"] >= start) & (hits["row"] < start + len(rows))]
                here = here[verdicts[here["row"] - start] == KEPT]
                verdicts[here["row"] - start] = CONTAMINATED
                yield self.starts[source] + span.start + start, rows, here

    def parts(self, source: str) -> dict[str, int]:
        return {part: len(span) for part, span in self.indexes[source].parts.items()}

    def excerpts(self, rows: Collection[int]) -> dict[int, Excerpt]:
        by_source = defaultdict(list)
        for source, row in (locate(self.starts, row) for row in rows):
            by_source[source].append(row)
        return {
            self.starts[source] + row: {"source": source} | excerpt
            for source, held in by_source.items()
            for row, excerpt in excerpts(self._project.paths, source, self.parts(source), held).items()
        }
