"""Reading a little of a file, and knowing what share of it that was."""

import zipfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from corpusmill.config import Source
from corpusmill.estimate.picking import Pick
from corpusmill.reading import multistream
from corpusmill.reading.archives import HEAD, ZIP_MAGIC, is_archive
from corpusmill.reading.context import Block, Member, Reading
from corpusmill.reading.files import Range, read_blocks, shape_of
from corpusmill.reading.formats import reader_class
from corpusmill.reading.formats.base import Reader
from corpusmill.reading.formats.parquet import row_group_sizes
from corpusmill.reading.streams import CHUNK, Damaged, Stream, codec_of, decompress, open_range

_BLOCK_BYTES = 1 << 16
#: A cut-off beginning loses the record at its end, so it is lengthened until that is one in about this many.
_LEAST_BLOCKS, _MOST_GROWTH = 8, 64


class Slice(NamedTuple):
    blocks: list[Block]
    #: The share of the file that they hold.
    share: float


def reader_for(source: Source, scratch: Path) -> Reader:
    # The WikiExtractor program reads only whole dumps, so the built-in extractor stands in for it.
    settings = source.model_copy(update={"extractor": "builtin"}) if source.extractor == "wikiextractor" else source
    return reader_class(source.format)(Reading(settings, scratch, _BLOCK_BYTES))


def slices_of(pick: Pick, source: Source, scratch: Path) -> Iterator[Slice]:
    """Each slice stands for an equal part of the file."""
    reader, file = reader_for(source, scratch), pick.file
    head, whole = open_range(file.path).peek(HEAD), file.path.stat().st_size == file.size
    shape = shape_of(file.name, file.path, reader.reading)
    if whole and (shape.size <= 1.5 * pick.allowance or (shape.access == "bytes" and not reader.divisible)):
        yield Slice(list(read_blocks(file.name, file.path, reader)), 1)
    elif whole and shape.access == "rows":
        yield from _rows(pick, reader, shape.size)
    elif whole and shape.access == "streams":
        yield from _streams(pick, reader, shape.size)
    elif whole and shape.access == "bytes" and source.traits.is_self_delimiting:
        yield from _ranges(pick, reader)
    elif head.startswith(ZIP_MAGIC):
        with zipfile.ZipFile(file.path) as archive:
            yield _first_blocks(pick, reader, sum(member.file_size for member in archive.infolist()))
    elif codec_of(head, file.name) or is_archive(head, file.name):
        yield _packed_beginning(pick, source, scratch)
    else:
        yield _first_blocks(pick, reader, file.size)


def _spread(pick: Pick, size: int, share: float) -> Iterator[tuple[int, int]]:
    """A span in the middle of each of `pick.places` equal parts of `size`. Together they hold that `share`."""
    part = size / pick.places
    for number in range(pick.places):
        start = int((number + (1 - share) / 2) * part)
        yield start, max(start + 1, int(start + share * part))


def _read(pick: Pick, reader: Reader, start: int, end: int | None) -> list[Block]:
    return list(read_blocks(pick.file.name, pick.file.path, reader, Range(start, end, 1, 0)))


def _rows(pick: Pick, reader: Reader, size: int) -> Iterator[Slice]:
    rows = sum(count for count, _ in row_group_sizes(pick.file.path, pick.file.name))
    for start, end in _spread(pick, rows, pick.allowance / size):
        yield Slice(_read(pick, reader, start, end), (end - start) / rows)


def _streams(pick: Pick, reader: Reader, size: int) -> Iterator[Slice]:
    path, end = pick.file.path, 0
    for near, far in _spread(pick, pick.file.size, pick.allowance / size):
        if near >= end and (start := multistream.next_cut(path, max(1, near), pick.file.size)):
            end = multistream.next_cut(path, max(start + 1, far), pick.file.size) or pick.file.size
            yield Slice(_read(pick, reader, start, end), (end - start) / pick.file.size)
    if not end:
        yield Slice(_read(pick, reader, 0, None), 1)


def _ranges(pick: Pick, reader: Reader) -> Iterator[Slice]:
    file, end = pick.file, 0
    layout, _ = reader.open(Member(file.name, open_range(file.path)))

    def record_end(offset: int) -> int:
        stream, size = open_range(file.path, offset), 1024
        while not (found := reader.boundary(stream.peek(size), layout)) and offset + size < file.size:
            size *= 2
        return offset + found if found else file.size

    for near, far in _spread(pick, file.size, pick.allowance / file.size):
        if near >= end and (start := record_end(near)) < file.size:
            end = record_end(max(start, far))
            yield Slice(_read(pick, reader, start, end), (end - start) / file.size)
    if not end:
        yield Slice(list(read_blocks(file.name, file.path, reader)), 1)


def _first_blocks(pick: Pick, reader: Reader, unpacked_size: int) -> Slice:
    blocks: list[Block] = []
    taken = 0
    for block in read_blocks(pick.file.name, pick.file.path, reader):
        if taken >= pick.allowance:
            return Slice(blocks, taken / unpacked_size)
        blocks.append(block)
        taken += len(block.data)
    return Slice(blocks, pick.file.path.stat().st_size / pick.file.size)


def _packed_beginning(pick: Pick, source: Source, scratch: Path) -> Slice:
    """What a cut-off copy still yields tells how much text a byte of the file holds, through any layers."""
    file, copy, allowance = pick.file, scratch / "beginning", pick.allowance
    reader = reader_for(source.model_copy(update={"keep_damaged": True}), scratch)
    while (length := _packed_length(pick, allowance)) < file.size:
        copy.write_bytes(open_range(file.path).read(length))
        blocks = list(read_blocks(file.name, copy, reader))
        if len(blocks) >= _LEAST_BLOCKS or allowance >= _MOST_GROWTH * pick.allowance:
            return Slice(blocks, length / file.size)
        allowance *= 2
    return Slice(list(read_blocks(file.name, file.path, reader_for(source, scratch))), 1)


class _Trickle(Stream):
    """A decompressor that reads from it is never far behind its position."""

    def read(self, size: int = CHUNK) -> bytes:
        return super().read(min(size, 1024))


def _packed_length(pick: Pick, allowance: float) -> int:
    """The bytes that unpack to `allowance`. bzip2 and zstd yield only whole blocks, so it ends with one."""
    stream, unpacked, length = _Trickle(iter(open_range(pick.file.path))), 0, 0
    if not (codec := codec_of(stream.peek(HEAD), pick.file.name)):
        return min(int(allowance), pick.file.path.stat().st_size)
    # The beginning of a remote file ends in the middle of its data.
    with suppress(*([Damaged] if pick.file.path.stat().st_size < pick.file.size else [])):
        for _, chunk in decompress(stream, codec, pick.file.name):
            unpacked, length = unpacked + len(chunk), stream.position
            if unpacked >= allowance:
                return length
        return pick.file.size
    return length
