"""Rewrites a large file that cannot be sought as chunks of blocks, one chunk for each part."""

import struct
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path

import orjson
import xxhash

from corpusmill.base.compression import zstd, zstd_writer
from corpusmill.base.hashes import fingerprint
from corpusmill.base.integrity import open_checked
from corpusmill.config import Source
from corpusmill.reading.context import BLOCK_BYTES, Block, FileLayout, Reading
from corpusmill.reading.facts import Chunk
from corpusmill.reading.files import Shape, part_count, read_blocks, shape_of
from corpusmill.reading.formats import reader_class
from corpusmill.reading.source_files import InputFile

#: A file may be this many parts large before rewriting it pays.
_TOLERANCE = 1.5
#: Only a file that is this share of its source is split. Six files or more of one size keep the cores busy as they
#: are, and `split` would make them queue.
_LARGE_SHARE = 0.18
#: Nothing but repeats compresses better.
_BEST_RATIO = 100
_SIZES = struct.Struct("<II")


def reading_for(source: Source, part_bytes: float, scratch: Path | None = None) -> Reading:
    """A `Reading` with blocks small enough to fill parts evenly."""
    return Reading(source, scratch, max(1, min(BLOCK_BYTES, int(part_bytes / 4))))


def sampled_files(files: Sequence[InputFile], source: Source, part_bytes: float) -> list[tuple[InputFile, Shape]]:
    """The few files that are a large share of the source and cannot be sought, sized by their first bytes."""
    reading, total = reading_for(source, part_bytes), sum(file.size for file in files)
    if reading.whole_dumps:
        return []
    least_size = max(total * _LARGE_SHARE, part_bytes * _TOLERANCE / _BEST_RATIO)
    shapes = [(file, shape_of(file.name, file.path, reading)) for file in files if file.size > least_size]
    return [(file, shape) for file, shape in shapes if shape.access == "none"]


def to_split(sampled: Sequence[tuple[InputFile, Shape]], part_bytes: float) -> list[tuple[InputFile, Shape]]:
    return [(file, shape) for file, shape in sampled if shape.size > part_bytes * _TOLERANCE]


def split_file(
    file: InputFile, shape: Shape, reading: Reading, part: float, output: Callable[[str], Path]
) -> list[Chunk]:
    """Write a file's chunks. `output` gives the file to write for a chunk's name."""
    step = max(part / 2, shape.size / part_count(shape.size, part))
    blocks = read_blocks(file.name, file.path, reader_class(reading.source.format)(reading))
    chunks: list[Chunk] = []
    done = 0
    for first in blocks:
        digest, start, largest = xxhash.xxh3_128(), done, 0
        name = f"{fingerprint(file.name)}-{len(chunks)}"
        with zstd_writer(output(name)) as out:
            for head, block in _with_heads(chain([first], blocks)):
                for data in (head, block.data):
                    out.write(data)
                    digest.update(data)
                largest = max(largest, len(block.data))
                # The names count too, as the headers of a tar do in the estimate.
                done += len(block.data) + len(head) - _SIZES.size
                if done // step > start // step:
                    break
        chunks.append(Chunk(name, digest.hexdigest(), done - start, largest))
    return chunks


def _with_heads(blocks: Iterable[Block]) -> Iterator[tuple[bytes, Block]]:
    """Each block with what precedes its data in a chunk."""
    layout = None
    for block in blocks:
        changed, layout = block.layout if block.layout != layout else None, block.layout
        head = orjson.dumps([block.file, block.rank, changed, block.offset, block.line])
        yield _SIZES.pack(len(head), len(block.data)) + head, block


def saving_chunk(blocks: Iterable[Block], path: Path) -> Iterator[Block]:
    """Pass the blocks on, and keep them for `read_chunk`. The level halves XML in two thirds of the usual time."""
    with zstd_writer(path, level=-3) as out:
        for head, block in _with_heads(blocks):
            out.write(head)
            out.write(block.data)
            yield block


def read_chunk(path: Path) -> Iterator[Block]:
    layout: FileLayout = {}
    with open_checked(path) as file, zstd.ZstdFile(file) as chunk:
        while sizes := chunk.read(_SIZES.size):
            head, size = _SIZES.unpack(sizes)
            file, rank, changed, offset, line = orjson.loads(chunk.read(head))
            layout = layout if changed is None else changed
            yield Block(file, rank, layout, chunk.read(size), offset, line)
