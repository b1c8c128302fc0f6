"""The token files of every output as sequences of documents."""

from bisect import bisect_right
from collections.abc import Callable, Sequence
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any, overload

import numpy as np

from corpusmill.api.ids import FittedIds, FlatIds, Ids, stored_ids, unreadable
from corpusmill.base.text.numbers import offsets_of
from corpusmill.errors import UserError
from corpusmill.outputs.common.chunks import chunks_beside, read_chunk
from corpusmill.outputs.common.megatron_index import Index
from corpusmill.outputs.common.token_files import BLOCK
from corpusmill.outputs.megatron.settings import MEGATRON_SUFFIXES
from corpusmill.outputs.packed.rows import group_starts, seq_length_of
from corpusmill.outputs.parquet.documents import checked_parquet


class TokenFile(Sequence[Ids]):
    """A token file, mapped and not loaded. Item `n` is the ids of document `n`, with its delimiter."""

    def __init__(self, path: str | PathLike[str], eod_id: int | None = None, span: range | None = None) -> None:
        """Open a file. In formats without an index, `eod_id` marks the documents, and `span` may choose a stretch."""
        self.path = path = Path(path)
        self._opened_with: tuple[Any, ...] = path.absolute(), eod_id, span
        stored = FlatIds.of(path)
        try:
            self._mapped: Ids = np.memmap(path, stored.dtype, "r", stored.header_bytes)
            self._mapped = self._mapped[span.start : span.stop] if span else self._mapped
            self._size = len(self._mapped)
            self._count, self._start = self._open(eod_id, is_llmc=bool(stored.header_bytes))
        except (ValueError, TypeError, FileNotFoundError) as error:
            raise unreadable(path, error) from None

    @cached_property
    def ids(self) -> Ids:
        """All ids of the file, in one read-only array."""
        return self._read(0, self._size)

    def _read(self, start: int, stop: int) -> Ids:
        return self._mapped[start:stop]

    def _open(self, eod_id: int | None, *, is_llmc: bool) -> tuple[int, Callable[[int], int]]:
        """The number of documents, and the place in `ids` at which each starts."""
        if self.path.stem.endswith(MEGATRON_SUFFIXES):
            return self._megatron()
        return self._nanotron() if self.path.suffix == ".ds" else self._delimited(eod_id, is_llmc)

    def _megatron(self) -> tuple[int, Callable[[int], int]]:
        index = Index(self.path.with_suffix(".idx"))
        # An `.idx` ends with each sequence's first byte, and then each document's first sequence.
        offset = index.path.stat().st_size - 8 * (index.sequences + index.documents + 1)
        pointers, firsts = np.split(np.memmap(index.path, "<i8", "r", offset), [index.sequences])

        def start(number: int) -> int:
            sequence = firsts[number]
            return int(pointers[sequence]) // self.ids.itemsize if sequence < len(pointers) else len(self.ids)

        return index.documents, start

    def _nanotron(self) -> tuple[int, Callable[[int], int]]:
        ends = np.memmap(f"{self.path}.index", "<u8", "r")
        return len(ends), lambda number: int(ends[number - 1]) if number else 0

    def _delimited(self, eod_id: int | None, is_llmc: bool) -> tuple[int, Callable[[int], int]]:
        """The same for a file without an index. llm.c has the delimiter before each document. nanoGPT has it after."""
        eod_id, size = int(self.ids[0]) if is_llmc else eod_id, self._size
        marks = [start + np.flatnonzero(self._read(start, start + BLOCK) == eod_id) for start in range(0, size, BLOCK)]
        starts = np.append(np.concatenate(marks), size) if is_llmc else np.append(0, np.concatenate(marks) + 1)
        return len(starts) - 1, lambda number: int(starts[number])

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle only the file's name. Another process maps the file anew."""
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
        return self._read(self._start(chosen), self._start(chosen + 1))

    def unpacked(self, position: int) -> int:
        """The place in `ids` of the token that has this position in the file."""
        return position

    def locate(self, position: int) -> tuple[int, int]:
        """The number of the document that holds `ids[position]`, and the token's place in it."""
        if not 0 <= position < self._size:
            raise UserError(f"{self.path} has no token {position:,}. Give a position from 0 to {self._size - 1}.")
        number = bisect_right(range(self._count), position, key=self._start) - 1
        return number, position - self._start(number)


def require_documents(file: TokenFile, count: int) -> None:
    """Raise unless the file's items are that many documents. Some chat templates end each turn with the end token."""
    if len(file) != count:
        raise UserError(
            f"{file.path} has {len(file):,} end tokens for {count:,} documents, and no index to tell those apart. "
            "Use the `megatron` or `nanotron` output, which have one."
        )


class ChunkedFile(TokenFile):
    """The documents in all of litdata's chunks of the shard that one chunk belongs to. `ids` loads them all."""

    def __init__(self, path: Path, eod_id: int) -> None:
        self.path, self._opened_with = path, (path.absolute(), eod_id)
        paths = chunks_beside(path)
        self._chunks = [read_chunk(chunk)[0] for chunk in paths]
        self._firsts = offsets_of(np.array(list(map(len, self._chunks)))).tolist()
        self._size, self._own = self._firsts[-1], paths.index(path)
        self._count, self._start = self._delimited(eod_id, is_llmc=False)

    def _read(self, start: int, stop: int) -> Ids:
        spans = zip(self._chunks, self._firsts, strict=False)
        ids: Ids = np.concatenate([chunk[max(0, start - first) : max(0, stop - first)] for chunk, first in spans])
        ids.flags.writeable = False
        return ids

    def unpacked(self, position: int) -> int:
        if position >= (size := len(self._chunks[self._own])):
            raise UserError(f"{self.path} has no token {position:,}. Give a position from 0 to {size - 1}.")
        return int(self._firsts[self._own] + position)


class PackedFile(TokenFile):
    """The documents in packed rows, less what the dropped partial row held of them. `ids` loads the whole file."""

    def __init__(self, path: Path, documents: int) -> None:
        self.path, self._count = path, documents
        self._opened_with = path.absolute(), documents
        self._stored = stored_ids(path.absolute())
        self._size = self._stored.size
        starts, first = [], 0
        with checked_parquet(path) as file:
            for group in range(file.num_row_groups):
                starts.append(first + group_starts(file, group))
                first += file.metadata.row_group(group).num_rows * seq_length_of(file)
        bounds = np.concatenate([*starts, [self._size]])
        if isinstance(self._stored, FittedIds):
            bounds[:-1] = np.sort(self._stored.unpacked(bounds[:-1]))
        self._start = lambda number: int(bounds[min(number, len(bounds) - 1)])

    def _read(self, start: int, stop: int) -> Ids:
        ids: Ids = np.concatenate([np.empty(0, np.int32), *self._stored.read(start, stop)])
        ids.flags.writeable = False
        return ids

    def unpacked(self, position: int) -> int:
        """The place in `ids` of the token that has this position in the rows."""
        if not isinstance(self._stored, FittedIds):
            return position
        if position < 0 or (place := int(self._stored.unpacked(np.array([position]))[0])) < 0:
            raise UserError(f"{self.path} has no document's token at {position:,}. That is padding, or past its rows.")
        return place
