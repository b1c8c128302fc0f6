"""TFRecord files of `tf.train.Example`, without TensorFlow.

A chunk's messages are built together, as Arrow columns of bytes with a row for each example.
"""

from collections.abc import Iterable
from functools import cache
from itertools import groupby, starmap
from pathlib import Path
from typing import Any, NamedTuple

import google_crc32c
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from corpusmill.base.text.arrays import text_offsets
from corpusmill.outputs.common.damage import damaged
from corpusmill.outputs.common.examples import Features

#: Protobuf's tags for length-delimited fields number 1, 2 and 3.
_FIRST, _SECOND, _THIRD = b"\x0a", b"\x12", b"\x1a"


class _Bytes(NamedTuple):
    """Parts to put side by side, and their size. Where all rows are alike, `bytes` and an `int` stand for columns."""

    parts: list[pa.Array | bytes]
    size: Any


def _column(data: Any, offsets: NDArray[np.integer]) -> pa.Array:
    buffers = [None, pa.py_buffer(offsets.astype(np.int32)), pa.py_buffer(data)]
    return pa.Array.from_buffers(pa.binary(), len(offsets) - 1, buffers)


def _literal(data: bytes) -> _Bytes:
    return _Bytes([data], len(data))


def _raw(values: NDArray[Any]) -> _Bytes:
    size = values[0].nbytes
    return _Bytes([_column(np.ascontiguousarray(values), np.arange(len(values) + 1) * size)], size)


@cache
def _varint_table(bits: int) -> pa.Array:
    """Every number of so many bits: seven to a byte, lowest first, with the top bit set on all bytes but the last."""
    rest = np.arange(1 << bits, dtype=np.int32)[:, None] >> np.arange(0, bits, 7, dtype=np.int32)
    used = rest > 0
    used[:, 0] = True
    data = (rest & 127 | (rest > 127) << 7).astype(np.uint8)[used]
    return _column(data, np.append(0, np.cumsum(used.sum(axis=1))))


def _varints(numbers: NDArray[Any] | int) -> _Bytes:
    if isinstance(numbers, int):
        return _literal(_varint_table(numbers.bit_length())[numbers].as_py())
    if (largest := int(numbers.max())) < 128:
        return _raw(numbers.astype(np.uint8))
    each = _varint_table(largest.bit_length()).take(numbers.ravel())
    offsets = text_offsets(each)[:: numbers[0].size]
    return _Bytes([_column(each.buffers()[2], offsets)], np.diff(offsets))


def _field(tag: bytes, *contents: _Bytes) -> _Bytes:
    size = sum(content.size for content in contents)
    length = _varints(size)
    return _Bytes(
        [tag, *length.parts, *(part for content in contents for part in content.parts)], 1 + length.size + size
    )


def _entry(name: str, values: NDArray[Any]) -> _Bytes:
    if values.dtype.kind == "f":
        feature = _field(_SECOND, _field(_FIRST, _raw(values.astype("<f4"))))
    else:
        feature = _field(_THIRD, _field(_FIRST, _varints(values)))
    return _field(_FIRST, _field(_FIRST, _literal(name.encode())), _field(_SECOND, feature))


def _messages(features: Features) -> list[bytes]:
    parts: list[pa.Array | bytes] = []
    # Joining costs by the number of parts, so runs of constant bytes become one.
    for kind, run in groupby(_field(_FIRST, *starmap(_entry, features.items())).parts, type):
        alike = list(run)
        parts += [b"".join(alike)] if kind is bytes else alike
    messages: list[bytes] = pc.binary_join_element_wise(*parts, b"").to_pylist()
    return messages


def _checksum(data: bytes) -> bytes:
    crc: int = google_crc32c.value(data)
    return (((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFF_FFFF).to_bytes(4, "little")


@cache
def _header(size: int) -> bytes:
    length = size.to_bytes(8, "little")
    return length + _checksum(length)


def write_tfrecords(path: Path, chunks: Iterable[Features]) -> None:
    with path.open("wb") as file:
        for features in chunks:
            file.write(b"".join([_header(len(data)) + data + _checksum(data) for data in _messages(features)]))


def count_tfrecords(path: Path) -> int:
    """The number of records. Raises at one whose checksums do not match."""
    count = 0
    with path.open("rb", buffering=1 << 20) as file:
        while header := file.read(12):
            size = int.from_bytes(header[:8], "little")
            count += 1
            if header != _header(size) or _checksum(file.read(size)) != file.read(4):
                raise damaged(path, f"record {count:,} fails its checksum")
    return count
