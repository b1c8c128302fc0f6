"""Work files that hold fixed-size records, one after the other."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from corpusmill.base.integrity import CheckedFile


def read_records(path: Path, dtype: np.dtype[Any], start: int = 0, count: int | None = None) -> NDArray[Any]:
    """Some records of a file, to read only. Without `count`, to the end of the file."""
    with CheckedFile(path) as file:
        size = file.size if count is None else int(count) * dtype.itemsize
        return np.frombuffer(file.read_at(int(start) * dtype.itemsize, size), dtype)


def record_chunks(path: Path, dtype: np.dtype[Any], count: int) -> Iterator[NDArray[Any]]:
    """All records, `count` at a time."""
    for start in range(0, path.stat().st_size // dtype.itemsize, count):
        yield read_records(path, dtype, start, count)
