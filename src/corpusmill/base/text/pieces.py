"""Texts as Python strings, without ever turning a large one into a single string."""

from collections.abc import Iterable, Iterator
from itertools import pairwise

import pyarrow as pa

from corpusmill.base.text.arrays import text_offsets

#: One emoji makes Python spend four bytes on every character of a string.
PIECE_BYTES = 1_000_000
_PLACES_TO_CUT = (b"\n", b" ", "。".encode())


def in_pieces(texts: pa.Array) -> Iterator[Iterable[str]]:
    """Each text as consecutive strings: one, unless it is larger than `PIECE_BYTES`."""
    data = memoryview(texts.buffers()[2] or b"")
    for start, end in pairwise(text_offsets(texts).tolist()):
        yield (str(data[start:end], "utf-8"),) if end - start <= PIECE_BYTES else _pieces(data[start:end])


def _pieces(data: memoryview) -> Iterator[str]:
    while len(data) > PIECE_BYTES:
        cut = _last_cut(bytes(data[:PIECE_BYTES]))
        yield str(data[:cut], "utf-8")
        data = data[cut:]
    yield str(data, "utf-8")


def _last_cut(head: bytes) -> int:
    for mark in _PLACES_TO_CUT:
        if (place := head.rfind(mark)) > len(head) // 2:
            # White space goes with what follows it, a full stop with what precedes it.
            return place if mark.isspace() else place + len(mark)
    return next(place for place in reversed(range(len(head))) if head[place] & 0xC0 != 0x80)
