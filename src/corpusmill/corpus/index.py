"""The text-free index of the corpus, which corpus-wide stages read in place of the parts.

`concatenate` writes one `ROW` for every record of a source, in reading order. `dedup` writes one final verdict byte for
each of those rows. In both files 0 means kept, and other codes index the `reasons` that the writer recorded.
"""

from collections.abc import Iterator, Mapping
from itertools import accumulate
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from corpusmill.base.text.numbers import Flags, Hashes, among
from corpusmill.corpus.arrays import read_records
from corpusmill.engine import upgrade
from corpusmill.engine.paths import Paths

#: `hash` and `bytes` are of the cleaned text, `as_read` is a hash of the text before cleaning, and `wording` one of
#: the cleaned text whatever its white space. New fields join at the end, so that stored rows stay readable.
ROW = np.dtype(
    [
        ("id", "<u8", 2),
        ("hash", "<u8", 2),
        ("bytes", "<u4"),
        ("verdict", "u1"),
        ("as_read", "<u8"),
        ("wording", "<u8", 2),
    ]
)
KEPT = 0
CHUNK_ROWS = 1 << 16

IndexRows = NDArray[np.void]


def text_keys(rows: IndexRows) -> list[NDArray[np.uint64]]:
    """Keys of shape (n, 2), of which copies share one at least: `hash`, `wording`, and `as_read` where it is known."""
    as_read = np.column_stack([rows["as_read"]] * 2)
    return [rows["hash"], rows["wording"], np.where(as_read == 0, rows["hash"], as_read)]


def all_marks(rows: IndexRows) -> NDArray[np.uint64]:
    """A hash for each of a row's `text_keys`."""
    return np.column_stack([keys[:, 0] for keys in text_keys(rows)])


def text_marks(rows: IndexRows) -> NDArray[np.uint64]:
    """Two hashes a row, by which a folder remembers a text. One outlasts other white space, and one other cleaning."""
    _, wording, as_read = text_keys(rows)
    return np.column_stack([wording[:, 0], as_read[:, 0]])


def bear_marks(rows: IndexRows, ascending: Hashes) -> Flags:
    """Which rows have a text that one of these marks stands for."""
    return np.asarray(np.any([among(keys[:, 0], ascending) for keys in text_keys(rows)], axis=0))


class SourceIndex:
    """A source's index. With `final`, rows carry the verdicts of `dedup`, and else those of readers and filters."""

    def __init__(
        self,
        paths: Paths,
        source: str,
        sizes: Mapping[str, int],
        reasons: list[str],
        *,
        final: bool,
        row_bytes: int = ROW.itemsize,
    ) -> None:
        """Open it. `sizes` has each part's number of rows, in reading order."""
        self.source, self.reasons, self._row_bytes = source, reasons, row_bytes
        self._paths, self._index = paths, paths.file("concatenate", source=source)
        self._verdicts = paths.file("dedup", source=source) if final else None
        ends = accumulate(sizes.values())
        #: The rows of each part.
        self.parts = {part: range(end - size, end) for (part, size), end in zip(sizes.items(), ends, strict=True)}
        self.count = sum(sizes.values())

    def file_of(self, part: str) -> Path:
        """The cleaned part, for `corpus.parts`. It has a row for each of the index's."""
        return self._paths.file("clean", source=self.source, part=part)

    def locate(self, row: int) -> tuple[str, int]:
        """The part of a row, and the row within it."""
        return next((part, row - span.start) for part, span in self.parts.items() if row in span)

    @property
    def files(self) -> dict[Path, int]:
        return {self.file_of(part): len(rows) for part, rows in self.parts.items()}

    def rows(self, start: int, count: int) -> IndexRows:
        stored = read_records(self._index, np.dtype((np.uint8, self._row_bytes)), start, count)
        rows = np.zeros(len(stored), ROW)
        # Whole rows at a time, which is several times faster than field by field.
        rows.view(np.uint8).reshape(-1, ROW.itemsize)[:, : self._row_bytes] = stored
        for later, forerunner in upgrade.FORERUNNERS.items() if self._row_bytes < ROW.itemsize else ():
            rows[later] = rows[forerunner]
        if self._verdicts:
            rows["verdict"] = read_records(self._verdicts, ROW["verdict"], start, count)
        return rows

    def chunks(self, span: range | None = None) -> Iterator[tuple[int, IndexRows]]:
        """All rows or those of `span`, a few megabytes at a time, each chunk with the number of its first row."""
        span = range(self.count) if span is None else span
        for start in span[::CHUNK_ROWS]:
            yield start, self.rows(start, min(CHUNK_ROWS, span.stop - start))
