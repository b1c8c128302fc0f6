"""The sizes and counts in Parquet's footer and page headers, which are in Thrift's compact protocol.

PyArrow does not give out page headers, and it aborts the process when asked about a corrupt column of the footer.
"""

from collections.abc import Iterator
from contextlib import suppress
from io import SEEK_CUR, SEEK_END, BytesIO
from typing import IO, Any, NamedTuple

_TRUE, _FALSE, _BYTE, _I16, _I32, _I64, _DOUBLE, _BINARY, _LIST, _SET, _MAP, _STRUCT = range(1, 13)
_MALFORMED = (LookupError, ValueError, TypeError, AttributeError, OverflowError, RecursionError)

# Field numbers and constants from parquet.thrift.
_ROW_GROUPS, _COLUMNS, _META_DATA = 4, 1, 3
_NUM_VALUES, _CHUNK_UNPACKED, _CHUNK_STORED, _DATA_OFFSET, _DICTIONARY_OFFSET = 5, 6, 7, 9, 11
_PAGE_UNPACKED, _PAGE_STORED, _DATA_V1, _DICTIONARY, _DATA_V2 = 2, 3, 5, 7, 8
_TYPE, _ENCODINGS, _SIZE_STATISTICS, _DECODED, _BYTE_ARRAY = 1, 2, 16, 1, 6
BY_DICTIONARY, BY_PREFIX = (2, 8), 7


class ColumnChunk(NamedTuple):
    """One column of a row group."""

    has_strings: bool
    values: int
    unpacked: int
    stored: int
    start: int
    #: The bytes of its strings, where the writer recorded them.
    decoded: int | None


class PageHeader(NamedTuple):
    is_dictionary: bool
    values: int
    encoding: int
    unpacked: int
    stored: int


def _varint(file: IO[bytes]) -> int:
    number = shift = 0
    while (byte := file.read(1)[0]) >= 0x80 and shift < 64:
        number, shift = number | (byte & 0x7F) << shift, shift + 7
    return number | byte << shift


def _fields(file: IO[bytes]) -> Iterator[tuple[int, int]]:
    """A struct's field numbers and types. Each value must be read before the next is asked for."""
    number = 0
    while head := file.read(1)[0]:
        number = number + (head >> 4) if head >> 4 else _varint(file) >> 1
        if head & 0x0F > _FALSE:
            yield number, head & 0x0F


def _items(file: IO[bytes]) -> Iterator[Any]:
    size, kind = divmod(file.read(1)[0], 16)
    return (_value(file, kind) for _ in range(_varint(file) if size == 15 else size))


def _value(file: IO[bytes], kind: int) -> Any:
    """The next value. Numbers are taken to be positive, and strings are passed over."""
    if _I16 <= kind <= _I64:
        return _varint(file) >> 1
    if kind == _STRUCT:
        return {number: _value(file, inner) for number, inner in _fields(file)}
    if kind in (_LIST, _SET):
        return list(_items(file))
    if kind == _BINARY:
        return file.seek(_varint(file), SEEK_CUR)
    if kind in (_TRUE, _FALSE, _BYTE, _DOUBLE):
        return file.read(8 if kind == _DOUBLE else 1)[0]
    raise ValueError(f"a field of unknown type {kind}")


def _chunk(column: dict[int, Any]) -> ColumnChunk:
    data_start = column[_DATA_OFFSET]
    start = min(column.get(_DICTIONARY_OFFSET) or data_start, data_start)
    values, unpacked, stored = (int(column[field]) for field in (_NUM_VALUES, _CHUNK_UNPACKED, _CHUNK_STORED))
    # PyArrow's count leaves shared prefixes out.
    decoded = None if BY_PREFIX in column[_ENCODINGS] else column.get(_SIZE_STATISTICS, {}).get(_DECODED)
    return ColumnChunk(column[_TYPE] == _BYTE_ARRAY, values, unpacked, stored, int(start), decoded and int(decoded))


def chunks_by_group(file: IO[bytes]) -> Iterator[list[ColumnChunk]]:
    """Each row group's column chunks, from a footer that PyArrow has accepted. Raises `ValueError` for nonsense."""
    end = file.seek(-8, SEEK_END)
    size = int.from_bytes(file.read(4), "little")
    file.seek(end - size)
    footer = BytesIO(file.read(size))
    try:
        for number, kind in _fields(footer):
            if number == _ROW_GROUPS:
                yield from ([_chunk(column[_META_DATA]) for column in group[_COLUMNS]] for group in _items(footer))
                return
            _value(footer, kind)
    except _MALFORMED:
        raise ValueError("its footer is malformed") from None


def pages_of(file: IO[bytes], chunk: ColumnChunk) -> Iterator[PageHeader]:
    """A chunk's page headers, up to the first that makes no sense. Whether that is damage is for PyArrow to say."""
    at = chunk.start
    with suppress(*_MALFORMED, OSError):
        while at < chunk.start + chunk.stored:
            file.seek(at)
            header = _value(file, _STRUCT)
            kind = min(header.keys() & {_DATA_V1, _DICTIONARY, _DATA_V2})
            values, encoding = header[kind][1], header[kind][4 if kind == _DATA_V2 else 2]
            at = file.tell() + header[_PAGE_STORED]
            yield PageHeader(
                kind == _DICTIONARY, *map(int, (values, encoding, header[_PAGE_UNPACKED], header[_PAGE_STORED]))
            )
