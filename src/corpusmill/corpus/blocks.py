"""Arrow batches as compressed blocks, which is how text is stored between the stages."""

from functools import cache
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np
import pyarrow as pa

from corpusmill.base.compression import zstd
from corpusmill.base.integrity import CheckedFile
from corpusmill.base.text.arrays import BATCH_BYTES


class Place(NamedTuple):
    offset: int
    stored: int
    #: When unpacked.
    size: int


#: zstd looks for a repeat at every 16th byte only, and leaves the rest to its Huffman code. That is faster than LZ4,
#: and leaves 56% of English where LZ4 leaves 69%.
_SETTINGS: dict[int, int] = {
    zstd.CompressionParameter.strategy: zstd.Strategy.fast,
    zstd.CompressionParameter.target_length: 16,
    zstd.CompressionParameter.min_match: 7,
    zstd.CompressionParameter.hash_log: 14,
    zstd.CompressionParameter.window_log: 17,
    1002: 1,  # `ZSTD_c_literalCompressionMode`, which Python does not name. Such steps would turn the code off.
}
_compressor = cache(lambda: zstd.ZstdCompressor(options=_SETTINGS))


def write_block(file: BinaryIO, batch: pa.RecordBatch) -> Place:
    """A frame for every few megabytes, so that a large document is not held a third time."""
    offset, plain = file.tell(), memoryview(batch.serialize())
    for start in range(0, len(plain), 2 * BATCH_BYTES):
        file.write(_compressor().compress(plain[start : start + 2 * BATCH_BYTES], zstd.ZstdCompressor.FLUSH_FRAME))
    return Place(offset, file.tell() - offset, len(plain))


def read_block(file: CheckedFile, place: Place, schema: pa.Schema) -> pa.RecordBatch:
    plain = pa.decompress(file.read_at(place.offset, place.stored), place.size, "zstd")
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
        """A block's rows, or `None` if it has none."""
        place = Place(*self._table[3 * number : 3 * number + 3])
        return read_block(self._file, place, self._schema) if place.size else None
