"""Wikipedia dumps in bzip2, which can be cut wherever a stream starts with a page. The index file is not needed."""

import bz2
import re
from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter
from pathlib import Path

from corpusmill.reading.streams import BZIP2, CHUNK, decompress, open_range

#: No part knows how much XML precedes it. So a page's position is the offset of its stream in the compressed file
#: times this, plus its offset in that stream's XML.
POSITION_SCALE = 1_000_000
_STREAM = re.compile(rb"BZh[1-9]1AY&SY")
_PAGE = re.compile(rb"\s*<page>")
#: A stream yields nothing before the end of its first block.
_LARGEST_BLOCK = 1_000_000


def next_cut(path: Path, start: int, end: int) -> int | None:
    """The first stream from `start` to `end` that begins with a page."""
    with path.open("rb") as file:
        for at in range(start, end, CHUNK):
            file.seek(at)
            for match in _STREAM.finditer(file.read(min(CHUNK, end - at) + 9)):
                file.seek(at + match.start())
                try:
                    if _PAGE.match(bz2.BZ2Decompressor().decompress(file.read(_LARGEST_BLOCK), 256)):
                        return at + match.start()
                except OSError:  # Chance, or damage that `extract` will report.
                    continue
    return None


def segments(path: Path, name: str, start: int, end: int | None) -> Iterator[tuple[int, Iterator[bytes]]]:
    """The XML from each possible cut to the next, with the position of its first byte."""

    def marked() -> Iterator[tuple[int, bytes]]:
        segment = current = start
        for stream, chunk in decompress(open_range(path, start, end), BZIP2, name):
            if stream != current and _PAGE.match(chunk[:256]):
                segment = stream
            current = stream
            yield segment, chunk

    for segment, chunks in groupby(marked(), itemgetter(0)):
        yield segment * POSITION_SCALE, map(itemgetter(1), chunks)
