"""Documents in Arrow batches and Parquet files."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from corpusmill.jobs.ledger import Tally

#: Batches and row groups hold about this much, or one larger document.
BATCH_BYTES = 4_000_000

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
#: A part keeps a row for every record read. `clean` keeps the rows in line and appends its measurements.
PART = DOCUMENT.append(pa.field("dropped", pa.string()))
SHARD = DOCUMENT.append(pa.field("source", pa.string()))


def id_words(ids: pa.Array) -> NDArray[np.uint64]:
    """A column of 16-byte values as an array of shape (n, 2), without a copy."""
    if not len(ids):
        return np.empty((0, 2), np.uint64)
    return np.frombuffer(ids.buffers()[1], "<u8", 2 * len(ids), 16 * ids.offset).reshape(-1, 2)


def offsets_of(lengths: NDArray[Any]) -> NDArray[np.int64]:
    """Where each run starts, and at the end where the last one stops."""
    return np.concatenate(([0], np.cumsum(lengths, dtype=np.int64)))


def text_offsets(texts: pa.Array) -> NDArray[np.int32]:
    """Where each value of a string column starts in its buffer, and where the last one ends."""
    if not len(texts):
        return np.zeros(1, np.int32)
    return np.frombuffer(texts.buffers()[1], np.int32, len(texts) + 1, 4 * texts.offset)


def text_sizes(texts: pa.Array) -> NDArray[np.int64]:
    """The UTF-8 length of each value of a string column."""
    return np.diff(text_offsets(texts)).astype(np.int64)


def tally(batch: pa.RecordBatch) -> Tally:
    return Tally.of(id_words(batch["id"]), text_sizes(batch["text"]))


class TableWriter(pq.ParquetWriter):  # type: ignore[misc]
    """Parquet with zstd; each `write_batch` makes a row group."""

    def __init__(self, path: Path, schema: pa.Schema) -> None:
        repetitive = [name for name in ("file", "source", "dropped") if name in schema.names]
        super().__init__(
            path, schema, compression="zstd", compression_level=1, use_dictionary=repetitive, write_statistics=False
        )


def read_batches(path: Path, columns: Sequence[str] | None = None) -> Iterator[pa.RecordBatch]:
    """The row groups of a part or a shard, one at a time.

    A shard's batches follow from its documents alone, so draws seeded by batch give the same bytes on any machine.
    """
    with pq.ParquetFile(path, pre_buffer=False) as file:
        for group in range(file.num_row_groups):
            for batch in file.read_row_group(group, columns, use_threads=False).combine_chunks().to_batches():
                if batch.nbytes > 3 * BATCH_BYTES:
                    # Arrow would keep the buffers that it unpacked a large document in, which exceed the document.
                    pa.default_memory_pool().release_unused()
                yield batch
