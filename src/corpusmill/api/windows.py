"""A split's running tokens as windows of one length."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from itertools import accumulate
from os import PathLike
from pathlib import Path
from typing import overload

import numpy as np
from numpy.typing import NDArray

from corpusmill.api.ids import Ids, stored_ids
from corpusmill.errors import UserError

#: PyTorch takes this type for embeddings and labels, and has few operations on `uint16`.
Window = NDArray[np.int64]


class Windows(Sequence[Window]):
    """Some files' running tokens, in windows. Item `n` is the `length` tokens from position `n * stride`.

    It keeps no file open, so worker processes can share it by a fork or a pickle.
    """

    def __init__(self, paths: Iterable[str | PathLike[str]], length: int, stride: int | None = None) -> None:
        self.length, self.stride = length, length if stride is None else stride
        for name, tokens in {"length": self.length, "stride": self.stride}.items():
            if not isinstance(tokens, int | np.integer) or tokens < 1:
                raise UserError(f"The windows' `{name}` is {tokens!r}. Give a whole number of tokens, 1 or more.")
        self._files = [stored_ids(Path(path).absolute()) for path in paths]
        self._firsts = list(accumulate((file.size for file in self._files), initial=0))
        self._starts = range(0, self._firsts[-1] - self.length + 1, self.stride)

    def __len__(self) -> int:
        return len(self._starts)

    @overload
    def __getitem__(self, number: int) -> Window: ...
    @overload
    def __getitem__(self, number: slice) -> list[Window]: ...
    def __getitem__(self, number: int | slice) -> Window | list[Window]:
        chosen = self._starts[number]
        return list(map(self._window, chosen)) if isinstance(chosen, range) else self._window(chosen)

    def _window(self, start: int) -> Window:
        pieces: list[Ids] = []
        stop = start + self.length
        for number in range(bisect_right(self._firsts, start) - 1, bisect_right(self._firsts, stop - 1)):
            file, first = self._files[number], self._firsts[number]
            pieces += file.read(max(0, start - first), min(file.size, stop - first))
        return np.concatenate(pieces, dtype=np.int64)
