"""TFRecord files of `tf.train.Example`, without TensorFlow.

The protobuf bytes of a whole chunk are laid out in one matrix, an example to a row, with room for the longest form
of every number. Dropping the unused cells then leaves the messages back to back.
"""

import struct
from collections.abc import Iterable
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import google_crc32c
import numpy as np
from numpy.typing import NDArray

from corpusmill.outputs.checks import damaged
from corpusmill.outputs.examples import Features

#: Protobuf's tags for length-delimited fields number 1, 2 and 3.
_FIRST, _SECOND, _THIRD = b"\x0a", b"\x12", b"\x1a"
_CHECKSUM = struct.Struct("<I")


class _Cells(NamedTuple):
    """Columns of bytes, which of them are used, and how many that is in each row."""

    values: list[NDArray[np.uint8]]
    used: list[NDArray[np.bool_]]
    sizes: NDArray[np.int64]


def _join(*parts: _Cells) -> _Cells:
    values, used = [block for part in parts for block in part.values], [block for part in parts for block in part.used]
    return _Cells(values, used, np.sum([part.sizes for part in parts], axis=0))


def _fixed(values: NDArray[np.uint8]) -> _Cells:
    return _Cells([values], [np.ones(values.shape, np.bool_)], np.full(len(values), values.shape[1]))


def _literal(data: bytes, rows: int) -> _Cells:
    return _fixed(np.broadcast_to(np.frombuffer(data, np.uint8), (rows, len(data))))


def _varints(numbers: NDArray[Any]) -> _Cells:
    """Seven bits to a byte, lowest first, with the top bit set on all but a number's last byte."""
    width = -(-int(numbers.max()).bit_length() // 7)
    if width <= 1:
        return _fixed(numbers.astype(np.uint8))
    values, used = np.empty((*numbers.shape, width), np.uint8), np.ones((*numbers.shape, width), np.bool_)
    for place in range(width):
        more = numbers >= 128
        values[..., place] = numbers.astype(np.uint8) | more.view(np.uint8) << 7
        if place + 1 < width:
            used[..., place + 1] = more
        numbers = numbers >> 7
    flat_used = used.reshape(len(numbers), -1)
    return _Cells([values.reshape(len(numbers), -1)], [flat_used], flat_used.sum(axis=1))


def _field(tag: bytes, content: _Cells) -> _Cells:
    return _join(_literal(tag, len(content.sizes)), _varints(content.sizes[:, None]), content)


def _entry(name: str, column: NDArray[Any]) -> _Cells:
    column = column.reshape(len(column), -1)
    if column.dtype.kind == "f":
        feature = _field(_SECOND, _field(_FIRST, _fixed(column.astype("<f4").view(np.uint8))))
    else:
        feature = _field(_THIRD, _field(_FIRST, _varints(column.astype(np.uint32))))
    return _field(_FIRST, _join(_field(_FIRST, _literal(name.encode(), len(column))), _field(_SECOND, feature)))


def _checksum(data: bytes) -> bytes:
    crc = google_crc32c.value(data)
    return _CHECKSUM.pack(((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFF_FFFF)


@cache
def _header(size: int) -> bytes:
    length = size.to_bytes(8, "little")
    return length + _checksum(length)


def write_tfrecords(path: Path, chunks: Iterable[Features]) -> None:
    with path.open("wb") as file:
        for features in chunks:
            cells = _field(_FIRST, _join(*(_entry(name, column) for name, column in features.items())))
            data = np.hstack(cells.values)[np.hstack(cells.used)].tobytes()
            messages = (data[start:end] for start, end in pairwise([0, *np.cumsum(cells.sizes).tolist()]))
            file.write(b"".join([_header(len(message)) + message + _checksum(message) for message in messages]))


def count_tfrecords(path: Path) -> int:
    """Raises at a record whose checksums do not match."""
    count = 0
    with path.open("rb", buffering=1 << 20) as file:
        while header := file.read(12):
            size = int.from_bytes(header[:8], "little")
            count += 1
            if header != _header(size) or _checksum(file.read(size)) != file.read(4):
                raise damaged(path, f"record {count:,} fails its checksum")
    return count
