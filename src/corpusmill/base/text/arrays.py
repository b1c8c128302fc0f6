"""Many texts at once, as flat arrays of bytes or characters with the offsets that divide them."""

import sys
from collections.abc import Callable, Iterable, Iterator
from functools import reduce
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pyarrow._compute import MatchSubstringOptions, call_function

from corpusmill.base.text.numbers import Bytes, Flags, Ints, offsets_of

#: Batches and row groups hold about this much, or one larger document.
BATCH_BYTES = 4_000_000
#: Work that needs tens of bytes for each character takes this much text at a time, which also suits the CPU's cache.
CHUNK_BYTES = 1 << 18


def compute(function: str, *arguments: Any, pattern: str | None = None) -> Any:
    arrays = [pa.array(it) if isinstance(it, np.ndarray) else it for it in arguments]
    return call_function(function, arrays, None if pattern is None else MatchSubstringOptions(pattern))


def text_offsets(texts: pa.Array) -> NDArray[np.signedinteger]:
    """Where each value of a string column starts in its buffer, and where the last one ends."""
    if not len(texts):
        return np.zeros(1, np.int32)
    width = np.dtype(np.int64 if pa.types.is_large_string(texts.type) else np.int32)
    return np.frombuffer(texts.buffers()[1], width, len(texts) + 1, width.itemsize * texts.offset)


def text_sizes(texts: pa.Array) -> NDArray[np.int64]:
    """The UTF-8 length of each value of a string column."""
    return np.diff(text_offsets(texts)).astype(np.int64)


def flat(texts: pa.Array) -> tuple[Bytes, Ints]:
    """The UTF-8 of all texts, without a copy, and the n + 1 offsets into it."""
    if not len(texts):
        return np.empty(0, np.uint8), np.zeros(1, np.int64)
    offsets = text_offsets(texts).astype(np.int64)
    data = np.frombuffer(texts.buffers()[2] or b"", np.uint8)
    return data[offsets[0] : offsets[-1]], offsets - offsets[0]


def strings(data: Bytes, offsets: Ints) -> pa.Array:
    """The inverse of `flat`, for any offsets that lie between characters."""
    return pa.StringArray.from_buffers(len(offsets) - 1, pa.py_buffer(offsets.astype(np.int32)), pa.py_buffer(data))


def values(array: pa.Array) -> NDArray[Any]:
    return np.asarray(array.to_numpy(zero_copy_only=False))


def matches(texts: pa.Array, pattern: str) -> Flags:
    """Where an RE2 pattern is found."""
    return values(compute("match_substring_regex", texts, pattern=pattern))


def any_of(flags: Iterable[Flags]) -> Flags:
    return reduce(np.logical_or, flags)


def owners(offsets: Ints) -> Ints:
    """For each item, the number of the span that holds it."""
    return np.repeat(np.arange(len(offsets) - 1), np.diff(offsets))


def ranks(offsets: Ints) -> Ints:
    """For each item, its place within its span."""
    return np.arange(offsets[-1]) - np.repeat(offsets[:-1], np.diff(offsets))


def sum_between(numbers: NDArray[Any], offsets: Ints) -> Ints:
    return np.diff(offsets_of(numbers)[offsets])


def count_between(flags: Flags, offsets: Ints) -> Ints:
    """`sum_between` for flags, 64 at a step."""
    packed = np.zeros(len(flags) // 64 + 1, "<u8")
    packed.view(np.uint8)[: (len(flags) + 7) // 8] = np.packbits(flags, bitorder="little")
    word, below = offsets // 64, (np.uint64(1) << (offsets % 64).astype(np.uint64)) - np.uint64(1)
    return np.diff(offsets_of(np.bitwise_count(packed))[word] + np.bitwise_count(packed[word] & below))


def snapped(data: Bytes, positions: Ints) -> Ints:
    """Positions moved back to the start of the character that they fall in."""
    for _ in range(3 if len(data) else 0):
        positions = positions - ((data.take(positions, mode="clip") >> 6 == 2) & (positions < len(data)))
    return positions


def ranges_of(data: Bytes, starts: Ints, ends: Ints) -> pa.Array:
    """Ranges of `data` that ascend without overlap, each cut between characters."""
    bounds = snapped(data, np.column_stack((starts, ends)).ravel())
    return compute("take", strings(data, np.append(bounds, len(data))), np.arange(0, len(bounds), 2))


def without_bytes(data: Bytes, places: Ints) -> Bytes:
    """`np.delete` for ascending places, at three times its speed where they are few."""
    bounds = np.concatenate(([0], np.column_stack((places, places + 1)).ravel(), [len(data)]))
    return flat(compute("take", strings(data, bounds), np.arange(0, len(bounds), 2)))[0]


def replaced(texts: pa.Array, is_changed: Flags, others: pa.Array) -> pa.Array:
    """The texts with `others` in place of the changed ones. Between few of those, it copies whole stretches."""
    if not len(others):
        return texts
    if len(others) > len(texts) // 200:
        return compute("replace_with_mask", texts, is_changed, others)
    rows = np.flatnonzero(is_changed).tolist()
    stretches = [texts[start + 1 : stop] for start, stop in pairwise([-1, *rows, len(texts)])]
    pieces = [it for number, before in enumerate(stretches) for it in (before, others[number : number + 1])]
    return pa.concat_arrays(pieces)


def line_offsets(data: Bytes, offsets: Ints) -> Ints:
    """The offsets of all lines, each with its line feed. An empty text has none."""
    bounds = np.sort(np.concatenate((offsets, np.flatnonzero(data == ord("\n")) + 1)), kind="stable")
    return bounds.compress(np.append(True, bounds[1:] != bounds[:-1]))


def code_points(texts: pa.Array) -> tuple[NDArray[np.uint32], Ints]:
    """The characters of all texts, and the offsets into them."""
    points = np.frombuffer(str(flat(texts)[0].data, "utf-8").encode("utf-32-le"), "<u4")
    return points, offsets_of(values(compute("utf8_length", texts)))


def chunks(offsets: Ints, size: int = CHUNK_BYTES, most: int = sys.maxsize) -> Iterator[slice]:
    """Runs of at most `most` whole spans and `size` in all, or one larger span."""
    start = 0
    while start < len(offsets) - 1:
        fitting = int(np.searchsorted(offsets, offsets[start] + size, "right")) - 1
        stop = min(max(fitting, start + 1), start + most)
        yield slice(start, stop)
        start = stop


def rewrite_lines(texts: pa.Array, bounds: Ints, change: Callable[[pa.Array, slice], pa.Array]) -> pa.Array:
    """The texts after `change` has seen their lines, which `bounds` divides, each run with its place among them.

    It gets a few megabytes at a time, so that a huge document costs only one copy of itself.
    """
    data, offsets = flat(texts)
    lines, firsts = strings(data, bounds), np.searchsorted(bounds, offsets)
    if 0 < len(data) < 2 * BATCH_BYTES:
        changed, moved = flat(change(lines, slice(0, len(lines))))
        return strings(changed, moved[firsts])
    written, sizes = bytearray(), np.empty(len(lines), np.int64)
    for chunk in chunks(bounds, BATCH_BYTES):
        changed, moved = flat(change(lines[chunk], chunk))
        written += changed.data
        sizes[chunk] = np.diff(moved)
    return strings(np.frombuffer(written, np.uint8), offsets_of(sizes)[firsts])


class CharacterTable:
    """A function of a character, applied to arrays. It runs once for each character that occurs."""

    def __init__(self, function: Callable[[str], int], dtype: type[np.unsignedinteger[Any]]) -> None:
        self._function = function
        self._unknown = np.iinfo(dtype).max
        self._table = np.full(0x110000, self._unknown, dtype)

    def __getitem__(self, points: NDArray[np.uint32]) -> NDArray[Any]:
        found = self._table.take(points)
        if found.max(initial=0) < self._unknown:
            return found
        for point in np.flatnonzero(np.bincount(points[found == self._unknown])).tolist():
            self._table[point] = self._function(chr(point))
        return self._table.take(points)


def spread_over(data: Bytes, starts: Ints, sizes: Ints, windows: int, window_bytes: int) -> list[str]:
    """For each of some texts in `data`, so many windows of it in a row. A text that fits into them comes whole."""
    groups = offsets_of(np.minimum(-(-sizes // window_bytes), windows))
    text, rank = owners(groups), ranks(groups)
    unread = np.maximum(sizes - windows * window_bytes, 0)[text]
    begins = starts[text] + rank * window_bytes + unread * (2 * rank + 1) // (2 * windows)
    ends = np.minimum(begins + window_bytes, (starts + sizes)[text])
    taken, bounds = flat(ranges_of(data, begins, ends))
    return list(strings(taken, bounds[groups]).to_pylist())
