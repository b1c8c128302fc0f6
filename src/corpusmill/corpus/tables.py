"""Documents in Arrow batches and Parquet files."""

from collections.abc import Generator, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from corpusmill.base.integrity import CheckedFile
from corpusmill.base.text.arrays import BATCH_BYTES, text_sizes
from corpusmill.engine.accounts import Tally

#: Rows weigh far more as Python objects than in Arrow.
_ROWS_AS_OBJECTS = 1000

#: `meta` is a JSON object, or empty for none.
DOCUMENT = pa.schema(
    [
        ("id", pa.binary(16)),
        ("file", pa.string()),
        ("position", pa.int64()),
        ("title", pa.string()),
        ("meta", pa.string()),
        ("text", pa.string()),
    ]
)
#: A part keeps a row for every record read.
PART = DOCUMENT.append(pa.field("dropped", pa.string()))
SHARD = DOCUMENT.append(pa.field("source", pa.string()))


def id_words(ids: pa.Array) -> NDArray[np.uint64]:
    """A column of 16-byte values as an array of shape (n, 2), without a copy."""
    if not len(ids):
        return np.empty((0, 2), np.uint64)
    return np.frombuffer(ids.buffers()[1], "<u8", 2 * len(ids), 16 * ids.offset).reshape(-1, 2)


def tally(batch: pa.RecordBatch) -> Tally:
    return Tally.of(id_words(batch["id"]), text_sizes(batch["text"]))


class TableWriter(pq.ParquetWriter):  # type: ignore[misc]
    """Parquet with zstd; each `write_batch` makes a row group."""

    def __init__(self, path: Path, schema: pa.Schema) -> None:
        repetitive = [name for name in ("file", "source", "dropped") if name in schema.names]
        super().__init__(
            path, schema, compression="zstd", compression_level=1, use_dictionary=repetitive, write_statistics=False
        )


class RowGroup(NamedTuple):
    """A row group of an open file. Nothing of it is read until it is asked for."""

    file: pq.ParquetFile
    number: int
    #: Its rows in the file.
    rows: range

    def read(self, columns: Sequence[str] | None = None) -> pa.RecordBatch:
        (batch,) = self.file.read_row_group(self.number, columns, use_threads=False).combine_chunks().to_batches()
        if batch.nbytes > 3 * BATCH_BYTES:
            # Arrow would keep the buffers that it unpacked a large document in, which exceed the document.
            pa.default_memory_pool().release_unused()
        return batch


def schema_of(path: Path) -> pa.Schema:
    with CheckedFile(path) as checked:
        return pq.read_schema(checked)


def row_groups(path: Path) -> Generator[RowGroup, None, None]:
    with CheckedFile(path) as checked, pq.ParquetFile(checked, pre_buffer=False) as file:
        start = 0
        for number in range(file.num_row_groups):
            rows = range(start, start + file.metadata.row_group(number).num_rows)
            if rows:
                yield RowGroup(file, number, rows)
            start = rows.stop


def read_batches(path: Path, columns: Sequence[str] | None = None) -> Iterator[pa.RecordBatch]:
    """The row groups of a table, one at a time."""
    return (group.read(columns) for group in row_groups(path))


class Group(Protocol):
    """Some rows that can be read by themselves."""

    @property
    def rows(self) -> range: ...

    def read(self, columns: Sequence[str], /) -> pa.RecordBatch: ...


def rows_from(groups: Iterable[Group], start: int, columns: Sequence[str]) -> Iterator[dict[str, Any]]:
    """The rows from number `start` on. Earlier groups are not read."""
    for group in groups:
        if start < group.rows.stop:
            batch = group.read(columns)
            for first in range(max(0, start - group.rows.start), len(batch), _ROWS_AS_OBJECTS):
                yield from batch.slice(first, _ROWS_AS_OBJECTS).to_pylist()
