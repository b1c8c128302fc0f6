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

#: As ledgers before format 3 have it.
SHORT_ROW = np.dtype([("id", "<u8", 2), ("hash", "<u8", 2), ("bytes", "<u4"), ("verdict", "u1")])
#: `hash` and `bytes` are of the cleaned text, and `as_read` is a hash of the text before cleaning.
ROW = np.dtype([*SHORT_ROW.descr, ("as_read", "<u8")])
KEPT = 0
CHUNK_ROWS = 1 << 17

IndexRows = NDArray[np.void]


def text_keys(rows: IndexRows) -> tuple[NDArray[np.uint64], NDArray[np.uint64]]:
    """Two keys of shape (n, 2) that copies share: of the cleaned text, and of the text as read where that is known."""
    as_read = np.column_stack([rows["as_read"]] * 2)
    return rows["hash"], np.where(as_read == 0, rows["hash"], as_read)


class SourceIndex:
    """With `final`, rows carry the verdicts of `dedup`; without, those of the readers and filters."""

    def __init__(
        self,
        paths: Paths,
        source: str,
        sizes: Mapping[str, int],
        reasons: list[str],
        *,
        final: bool,
        stored: np.dtype[np.void] = ROW,
    ) -> None:
        """`sizes` has each part's number of rows, in reading order."""
        self.source, self.reasons, self._stored = source, reasons, stored
        self._paths, self._index = paths, paths.index(source)
        self._verdicts = paths.verdicts(source) if final else None
        ends = accumulate(sizes.values())
        #: The rows of each part.
        self.parts = {part: range(end - size, end) for (part, size), end in zip(sizes.items(), ends, strict=True)}
        self.count = sum(sizes.values())

    def file_of(self, part: str) -> Path:
        """The cleaned part, for `corpus.parts`. It has a row for each of the index's."""
        return self._paths.part("clean", self.source, part)

    def locate(self, row: int) -> tuple[str, int]:
        """The part of a row, and the row within it."""
        return next((part, row - span.start) for part, span in self.parts.items() if row in span)

    @property
    def files(self) -> dict[Path, int]:
        return {self.file_of(part): len(rows) for part, rows in self.parts.items()}

    def rows(self, start: int, count: int) -> IndexRows:
        stored = read_records(self._index, self._stored, start, count)
        rows = np.zeros(len(stored), ROW)
        # Whole rows at a time, which is several times faster than field by field.
        width = self._stored.itemsize
        rows.view(np.uint8).reshape(-1, ROW.itemsize)[:, :width] = stored.view(np.uint8).reshape(-1, width)
        if self._verdicts:
            rows["verdict"] = read_records(self._verdicts, ROW["verdict"], start, count)
        return rows

    def chunks(self, span: range | None = None) -> Iterator[tuple[int, IndexRows]]:
        """All rows or those of `span`, a few megabytes at a time, each chunk with the number of its first row."""
        span = range(self.count) if span is None else span
        for start in span[::CHUNK_ROWS]:
            yield start, self.rows(start, min(CHUNK_ROWS, span.stop - start))
