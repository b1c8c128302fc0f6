"""The token files of every output as sequences of documents."""

from bisect import bisect_right
from collections.abc import Callable, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, overload

import numpy as np
from numpy.typing import NDArray

from corpusmill.base.errors import UserError
from corpusmill.outputs.flat import llmc_header
from corpusmill.outputs.megatron_index import Index
from corpusmill.outputs.plain_tokens import LLMC_HEADER_BYTES
from corpusmill.outputs.token_files import BLOCK

Ids = NDArray[np.integer[Any]]


class TokenFile(Sequence[Ids]):
    """Item `n` is the ids of document `n`, with its delimiter. The file is mapped, not loaded."""

    #: All ids of the file, in one read-only array.
    ids: Ids

    def __init__(self, path: str | PathLike[str], eod_id: int | None = None) -> None:
        """`eod_id` marks the documents in the formats that have no index."""
        self.path = path = Path(path)
        self._opened_with = path.absolute(), eod_id
        if not path.is_file() or path.suffix not in (".bin", ".ds"):
            raise UserError(f"{path} is not a token file. Name a .bin or .ds file of the output folder.")
        try:
            self._count, self._start = self._open(eod_id)
        except (ValueError, TypeError, FileNotFoundError) as error:
            raise UserError(
                f"{path} cannot be read as a token file: {error}. Check the folder with `corpusmill verify`."
            ) from None

    def _open(self, eod_id: int | None) -> tuple[int, Callable[[int], int]]:
        """The number of documents, and the place in `ids` at which each starts."""
        if self.path.stem.endswith(("_text_document", "_text_sentence")):
            return self._megatron()
        return self._nanotron() if self.path.suffix == ".ds" else self._delimited(eod_id)

    def _megatron(self) -> tuple[int, Callable[[int], int]]:
        index = Index(self.path.with_suffix(".idx"))
        self.ids = np.memmap(self.path, index.dtype, "r")
        # An `.idx` ends with each sequence's first byte, and then each document's first sequence.
        offset = index.path.stat().st_size - 8 * (index.sequences + index.documents + 1)
        pointers, firsts = np.split(np.memmap(index.path, "<i8", "r", offset), [index.sequences])

        def start(number: int) -> int:
            sequence = firsts[number]
            return int(pointers[sequence]) // self.ids.itemsize if sequence < len(pointers) else len(self.ids)

        return index.documents, start

    def _nanotron(self) -> tuple[int, Callable[[int], int]]:
        ends = np.memmap(f"{self.path}.index", "<u8", "r")
        self.ids = np.memmap(self.path, f"<u{self.path.stat().st_size // int(ends[-1])}", "r")
        return len(ends), lambda number: int(ends[number - 1]) if number else 0

    def _delimited(self, eod_id: int | None) -> tuple[int, Callable[[int], int]]:
        """llm.c has a header, and the delimiter before each document. nanoGPT has it after."""
        with self.path.open("rb") as file:
            head = file.read(8)
        llmc = {llmc_header(dtype, 0)[:8]: dtype for dtype in ("uint16", "uint32")}.get(head)
        self.ids = ids = np.memmap(self.path, llmc or "uint16", "r", LLMC_HEADER_BYTES if llmc else 0)
        marks = [start + np.flatnonzero(ids[start : start + BLOCK] == eod_id) for start in range(0, len(ids), BLOCK)]
        starts = np.append(np.concatenate(marks), len(ids)) if llmc else np.append(0, np.concatenate(marks) + 1)
        return len(starts) - 1, lambda number: int(starts[number])

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process maps the file anew."""
        return type(self), self._opened_with

    def __len__(self) -> int:
        return self._count

    @overload
    def __getitem__(self, number: int) -> Ids: ...
    @overload
    def __getitem__(self, number: slice) -> list[Ids]: ...
    def __getitem__(self, number: int | slice) -> Ids | list[Ids]:
        chosen = range(self._count)[number]
        if isinstance(chosen, range):
            return [self[each] for each in chosen]
        return self.ids[self._start(chosen) : self._start(chosen + 1)]

    def locate(self, position: int) -> tuple[int, int]:
        """The number of the document that holds `ids[position]`, and the token's place in it."""
        if not 0 <= position < len(self.ids):
            raise UserError(f"{self.path} has no token {position:,}. Give a position from 0 to {len(self.ids) - 1}.")
        number = bisect_right(range(self._count), position, key=self._start) - 1
        return number, position - self._start(number)
