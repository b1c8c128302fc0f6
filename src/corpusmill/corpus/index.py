"""The text-free index of the corpus, which corpus-wide stages read in place of the parts.

`concatenate` writes one `ROW` for every record of a source, in reading order. Its ledger's notes hold `rows` (part
name to its number of rows, in order). `dedup` writes one final verdict byte for each of those rows. In both files 0
means kept, and other codes index the list `reasons` in the notes of the writer's ledger.
"""

from collections.abc import Iterator
from itertools import accumulate

import numpy as np
from numpy.typing import NDArray

from corpusmill.jobs.project import Project

ROW = np.dtype([("id", "<u8", 2), ("hash", "<u8", 2), ("bytes", "<u4"), ("verdict", "u1")])
KEPT = 0
CHUNK_ROWS = 1 << 17

IndexRows = NDArray[np.void]


class SourceIndex:
    """With `final`, rows carry the verdicts of `dedup`; without, those of the readers and filters."""

    def __init__(self, project: Project, source: str, *, final: bool = True) -> None:
        self._index = project.paths.index(source)
        self._verdicts = project.paths.verdicts(source) if final else None
        manifest = project.ledger("concatenate", source).notes
        sizes: dict[str, int] = manifest["rows"]
        ends = accumulate(sizes.values())
        #: The rows of each part, in reading order.
        self.parts = {part: range(end - size, end) for (part, size), end in zip(sizes.items(), ends, strict=True)}
        self.count = sum(sizes.values())
        self.reasons: list[str] = (project.ledger("dedup").notes if final else manifest)["reasons"]

    def rows(self, start: int, count: int) -> IndexRows:
        rows = np.fromfile(self._index, ROW, count, offset=start * ROW.itemsize)
        if self._verdicts:
            rows["verdict"] = np.fromfile(self._verdicts, np.uint8, count, offset=start)
        return rows

    def chunks(self) -> Iterator[tuple[int, IndexRows]]:
        """All rows, a few megabytes at a time, each chunk with the number of its first row."""
        for start in range(0, self.count, CHUNK_ROWS):
            yield start, self.rows(start, min(CHUNK_ROWS, self.count - start))
