"""What a Parquet file's pages hold once decoded. Its footer gives only their encoded size, which can be far less."""

from collections.abc import Callable, Iterator
from itertools import repeat
from typing import IO

import numpy as np
import pyarrow.parquet as pq

from corpusmill.reading.formats.thrift import BY_DICTIONARY, BY_PREFIX, ColumnChunk, PageHeader, pages_of

#: A batch decodes to about this much at most, unless one row or page is larger.
BATCH_LIMIT = 16_000_000
#: An ordinary job has room for a page of this size.
_ORDINARY_PAGE = 16_000_000
#: A number, or a string's offset.
_VALUE_BYTES = 8
#: Pages do not say how their values fall into rows, so a column with large lists is read this many rows at a time.
_ROWS_OF_LISTS = 16

#: The bytes to reckon for each of so many values from a dictionary.
EntryBytes = Callable[[PageHeader, int], int]


def likely_size(chunk: ColumnChunk) -> int:
    """Its size when decoded, with the repeats that its encoding spares, where the footer tells."""
    return max(chunk.unpacked, min(chunk.decoded or 0, chunk.values * chunk.unpacked))


def page_memory(file: IO[bytes], chunk: ColumnChunk) -> int:
    """What its largest page needs beyond the usual. A page is unpacked whole, however few rows are asked for."""
    if chunk.unpacked <= _ORDINARY_PAGE:
        return 0
    # Measured: PyArrow holds a page twice, and a dictionary once more.
    needs = (page.stored + page.unpacked * (3 if page.is_dictionary else 2) for page in pages_of(file, chunk))
    return max(0, max(needs, default=0) - 2 * _ORDINARY_PAGE)


class Weights:
    """The most that the rows of one row group can decode to, added up from its first row."""

    def __init__(self, file: IO[bytes], rows: int) -> None:
        self._file, self._rows = file, rows
        #: For each column, the rows and the bytes up to the end of each page.
        self._columns: list[tuple[list[float], list[float]]] = []

    def add(self, chunk: ColumnChunk, column: pq.ColumnSchema, entry_bytes: EntryBytes) -> None:
        values, sizes = [0.0], [0.0]
        for count, size in self._pages(chunk, max(_VALUE_BYTES, column.length), entry_bytes):
            values.append(values[-1] + count)
            sizes.append(sizes[-1] + size)
        if column.max_repetition_level and sizes[-1] > BATCH_LIMIT:
            values, sizes = [0, 1], [0, max(sizes[-1], self._rows * BATCH_LIMIT / _ROWS_OF_LISTS)]
        self._columns.append(([value * self._rows / max(1, values[-1]) for value in values], sizes))

    def _pages(self, chunk: ColumnChunk, width: int, entry_bytes: EntryBytes) -> Iterator[tuple[int, int]]:
        """The values of each data page, and the most that they can decode to."""
        if not chunk.has_strings or (chunk.decoded is not None and chunk.decoded <= BATCH_LIMIT):
            yield chunk.values, (chunk.decoded or 0) + chunk.values * width
            return
        pages = list(pages_of(self._file, chunk))
        data = [page for page in pages if not page.is_dictionary]
        looked_up = sum(page.values for page in data if page.encoding in BY_DICTIONARY)
        entry = entry_bytes(pages[0], looked_up) if looked_up else 0
        for page in data:
            # A string that repeats the start of the one before can be as long as its page.
            each = entry if page.encoding in BY_DICTIONARY else page.unpacked if page.encoding == BY_PREFIX else 0
            yield page.values, page.unpacked + page.values * (each + width)

    def batch_sizes(self, most: int) -> Iterator[int]:
        """The rows of each batch in turn, without end."""
        if sum(sizes[-1] for _, sizes in self._columns) <= BATCH_LIMIT:
            yield from repeat(most)
        rows = np.array(sorted({0, self._rows}.union(*(rows for rows, _ in self._columns))))
        sizes = rows + sum(np.interp(rows, *column) for column in self._columns)
        at = 0
        while True:
            end = np.interp(np.interp(at, rows, sizes) + BATCH_LIMIT, sizes, rows)
            count = max(1, min(most, round(float(end)) - at))
            yield count
            at += count
