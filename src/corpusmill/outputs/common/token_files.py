"""Files of bare numbers, such as tokens."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from corpusmill.outputs.common.damage import expect
from corpusmill.outputs.common.facts import TokenFileFacts

BLOCK = 1 << 17


def read_numbers(path: Path, dtype: DTypeLike, count: int, offset: int = 0) -> Iterator[NDArray[Any]]:
    """`count` numbers from a file. Unlike a memory map, this does not add the file to the job's resident memory."""
    with path.open("rb") as file:
        file.seek(offset)
        for start in range(0, count, BLOCK):
            wanted = min(BLOCK, count - start)
            block = np.fromfile(file, dtype, wanted)
            expect(len(block) == wanted, path, "it ends early")
            yield block


def append_numbers(path: Path, numbers: NDArray[Any]) -> None:
    with path.open("ab") as file:
        file.write(numbers.data)


def check_tokens(
    path: Path, facts: TokenFileFacts, marks: Iterable[NDArray[np.integer]] = (), *, header_bytes: int = 0
) -> None:
    """Raise unless the file holds the recorded tokens, with the recorded `eod_id` at each of the ascending `marks`."""
    dtype, tokens = np.dtype(facts.dtype), facts.tokens
    expect(path.stat().st_size == header_bytes + tokens * dtype.itemsize, path, f"it does not hold {tokens:,} tokens")
    for start, block, inside in with_marks(read_numbers(path, dtype, tokens, header_bytes), marks):
        check_vocabulary(path, block, facts.vocab_size)
        expect(np.all(block[inside - start] == facts.eod_id), path, "a document lacks its end token")


def check_vocabulary(path: Path, ids: NDArray[Any], vocab_size: int) -> None:
    expect(ids.min() >= 0 and ids.max() < vocab_size, path, "it has an id outside the vocabulary")


def with_marks(
    blocks: Iterable[NDArray[Any]], marks: Iterable[NDArray[np.integer]]
) -> Iterator[tuple[int, NDArray[Any], NDArray[np.int64]]]:
    """Each block between the position of its first number, and those of the ascending `marks` that lie in it."""
    upcoming, pending, start = iter(marks), np.empty(0, np.int64), 0
    for block in blocks:
        end = start + len(block)
        while (not len(pending) or pending[-1] < end) and (more := next(upcoming, None)) is not None:
            pending = np.concatenate([pending, more.astype(np.int64)])
        inside, pending = np.split(pending, [np.searchsorted(pending, end)])
        yield start, block, inside
        start = end
