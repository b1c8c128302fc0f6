"""The text-free index of the corpus, which corpus-wide stages read in place of the parts.

`concatenate` writes one `ROW` for every record of a source, in reading order. `dedup` writes one final verdict byte for
each of those rows. In both files 0 means kept, and other codes index the `reasons` that the writer recorded.
"""

from collections.abc import Iterator, Mapping
from itertools import accumulate
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from corpusmill.base.paths import Paths
from corpusmill.corpus.arrays import read_records

ROW = np.dtype([("id", "<u8", 2), ("hash", "<u8", 2), ("bytes", "<u4"), ("verdict", "u1")])
KEPT = 0
CHUNK_ROWS = 1 << 17

IndexRows = NDArray[np.void]


class SourceIndex:
    """With `final`, rows carry the verdicts of `dedup`; without, those of the readers and filters."""

    def __init__(self, paths: Paths, source: str, sizes: Mapping[str, int], reasons: list[str], *, final: bool) -> None:
        """`sizes` has each part's number of rows, in reading order."""
        self.source, self.reasons = source, reasons
        self._paths, self._index = paths, paths.index(source)
        self._verdicts = paths.verdicts(source) if final else None
        ends = accumulate(sizes.values())
        #: The rows of each part.
        self.parts = {part: range(end - size, end) for (part, size), end in zip(sizes.items(), ends, strict=True)}
        self.count = sum(sizes.values())

    def file_of(self, part: str) -> Path:
        """The cleaned part, which has a row for each of the index's."""
        return self._paths.part("clean", self.source, part)

    @property
    def files(self) -> dict[Path, int]:
        return {self.file_of(part): len(rows) for part, rows in self.parts.items()}

    def rows(self, start: int, count: int) -> IndexRows:
        rows = read_records(self._index, ROW, start, count).copy()
        if self._verdicts:
            rows["verdict"] = read_records(self._verdicts, ROW["verdict"], start, count)
        return rows

    def chunks(self) -> Iterator[tuple[int, IndexRows]]:
        """All rows, a few megabytes at a time, each chunk with the number of its first row."""
        for start in range(0, self.count, CHUNK_ROWS):
            yield start, self.rows(start, min(CHUNK_ROWS, self.count - start))
