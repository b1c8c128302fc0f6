"""Scratch files from which each shard's job reads only its own rows.

A file holds LZ4-compressed Arrow batches, then a table of (offset, stored size, size) for each, sorted by group, then
the number of each group's first table row, then the table's offset and the number of groups. All are int64.
"""

from array import array
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa

from corpusmill.base.integrity import CheckedFile
from corpusmill.corpus.tables import SHARD
from corpusmill.shuffle.batching import buffered, pieces, row_sizes, runs
from corpusmill.text.arrays import BATCH_BYTES

#: A document on its way: `shard` numbers all splits' shards in a row, and `order` is its place within that shard.
ROUTED = SHARD.append(pa.field("shard", pa.uint32())).append(pa.field("order", pa.uint64()))
_CODEC = pa.Codec("lz4_raw")


def write_slices(path: Path, batches: Iterable[pa.RecordBatch], shards: int, width: int, buffer_bytes: int) -> None:
    """Group the rows by `shard // width`."""
    entries = array("q")
    with path.open("wb") as file:
        for buffer, _ in buffered(batches, buffer_bytes):
            groups = buffer["shard"].to_numpy() // width
            order = np.argsort(groups, kind="stable")
            sizes = row_sizes(buffer)[order]
            for first, last in runs(groups[order]):
                for start, stop in pieces(sizes[first:last], BATCH_BYTES):
                    plain = buffer.take(order[first + start : first + stop]).serialize()
                    packed = _CODEC.compress(plain)
                    entries.extend((int(groups[order[first]]), file.tell(), packed.size, plain.size))
                    file.write(packed)
                    del plain, packed
            del buffer
        table = np.frombuffer(entries, np.int64).reshape(-1, 4)
        table = table[np.argsort(table[:, 0], kind="stable")]
        count = -(-shards // width)
        footer = [table[:, 1:].ravel(), table[:, 0].searchsorted(np.arange(count + 1)), np.array([file.tell(), count])]
        file.write(np.concatenate(footer).astype("<i8").tobytes())


def read_slices(paths: Iterable[Path], group: int) -> Iterator[pa.RecordBatch]:
    for path in paths:
        with CheckedFile(path) as file:
            footer = file.size - 16
            table, count = _integers(file, footer, 2)
            first, last = _integers(file, footer - 8 * (count + 1 - group), 2)
            entries = _integers(file, table + 24 * first, 3 * (last - first))
            for offset, stored, size in zip(entries[::3], entries[1::3], entries[2::3], strict=True):
                yield pa.ipc.read_record_batch(_CODEC.decompress(file.read_at(offset, stored), size), ROUTED)


def _integers(file: CheckedFile, offset: int, count: int) -> list[int]:
    return [int(value) for value in np.frombuffer(file.read_at(offset, 8 * count), "<i8")]
