"""Arrow batches as compressed blocks, which is how text is stored between the stages."""

from functools import cache
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np
import pyarrow as pa
import zstandard

from corpusmill.base.integrity import CheckedFile
from corpusmill.text.arrays import BATCH_BYTES


class Place(NamedTuple):
    offset: int
    stored: int
    #: When unpacked.
    size: int


@cache
def _compressor() -> zstandard.ZstdCompressor:
    """With so small a table of matches, zstd writes as fast as LZ4. It halves English; LZ4 leaves two thirds."""
    settings = {"window_log": 17, "hash_log": 10, "chain_log": 6, "search_log": 1, "min_match": 7, "target_length": 0}
    parameters = zstandard.ZstdCompressionParameters(strategy=zstandard.STRATEGY_FAST, **settings)
    return zstandard.ZstdCompressor(compression_params=parameters)


def write_block(file: BinaryIO, batch: pa.RecordBatch) -> Place:
    offset, plain = file.tell(), batch.serialize()
    if plain.size > 3 * BATCH_BYTES:  # In steps, so that a large document is not held a third time.
        _compressor().copy_stream(pa.BufferReader(plain), file, size=plain.size)
    else:
        file.write(_compressor().compress(plain))
    return Place(offset, file.tell() - offset, plain.size)


def read_block(file: CheckedFile, place: Place, schema: pa.Schema, codec: str = "zstd") -> pa.RecordBatch:
    plain = pa.decompress(file.read_at(place.offset, place.stored), place.size, codec)
    return pa.ipc.read_record_batch(plain, schema)


def read_integers(file: CheckedFile, offset: int, count: int) -> list[int]:
    return list(np.frombuffer(file.read_at(offset, 8 * count), "<i8").tolist())


class BlockWriter:
    """Numbered blocks. The file ends with their places and their count, all as int64."""

    def __init__(self, path: Path) -> None:
        self._file = path.open("wb")
        self._places: list[Place] = []

    def write(self, batch: pa.RecordBatch) -> None:
        self._places.append(write_block(self._file, batch) if len(batch) else Place(0, 0, 0))

    def close(self) -> None:
        with self._file:
            self._file.write(np.append(np.array(self._places, "<i8"), len(self._places)).data)


class BlockReader:
    def __init__(self, file: CheckedFile, schema: pa.Schema) -> None:
        self._file, self._schema = file, schema
        (count,) = read_integers(file, file.size - 8, 1)
        self._table = read_integers(file, file.size - 8 - 24 * count, 3 * count)

    def read(self, number: int) -> pa.RecordBatch | None:
        """`None` for a block without rows."""
        place = Place(*self._table[3 * number : 3 * number + 3])
        return read_block(self._file, place, self._schema) if place.size else None
