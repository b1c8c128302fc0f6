"""Any stretch of a file's running tokens, read without keeping the file open."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from corpusmill.errors import UserError
from corpusmill.outputs.common.chunks import holds_chunk
from corpusmill.outputs.common.facts import TOKEN_SUFFIXES
from corpusmill.outputs.common.megatron_index import Index
from corpusmill.outputs.common.token_files import read_numbers
from corpusmill.outputs.llmc.files import LLMC_HEADER_BYTES, llmc_header
from corpusmill.outputs.megatron.settings import MEGATRON_SUFFIXES
from corpusmill.outputs.packed.rows import group_ids, group_pieces, is_fitted, seq_length_of
from corpusmill.outputs.parquet.documents import checked_parquet

Ids = NDArray[np.integer[Any]]


def unreadable(path: Path, error: Exception) -> UserError:
    return UserError(f"{path} cannot be read as a token file: {error}. Check the folder with `corpusmill verify`.")


@dataclass(frozen=True)
class FlatIds:
    path: Path
    size: int
    dtype: np.dtype[Any]
    header_bytes: int

    @classmethod
    def of(cls, path: Path) -> "FlatIds":
        if holds_chunk(path):
            raise UserError(
                f"{path} does not mark its documents. Add `megatron: {{}}` to `outputs`, and name its file."
            )
        if not path.is_file() or path.suffix not in TOKEN_SUFFIXES:
            raise UserError(
                f"{path} is not a token file. Name a .bin or .ds file of the output folder, or one in packed/."
            )
        try:
            dtype, header_bytes = _form_of(path)
        except (ValueError, TypeError, FileNotFoundError) as error:
            raise unreadable(path, error) from None
        return cls(path, (path.stat().st_size - header_bytes) // dtype.itemsize, dtype, header_bytes)

    def read(self, start: int, stop: int) -> list[Ids]:
        return list(read_numbers(self.path, self.dtype, stop - start, self.header_bytes + start * self.dtype.itemsize))


def _form_of(path: Path) -> tuple[np.dtype[Any], int]:
    """The type of its tokens, and the bytes before them."""
    if path.stem.endswith(MEGATRON_SUFFIXES):
        return np.dtype(Index(path.with_suffix(".idx")).dtype), 0
    if path.suffix == ".ds":
        index = Path(f"{path}.index")
        (tokens,) = np.fromfile(index, "<u8", offset=max(0, index.stat().st_size - 8))
        return np.dtype(f"<u{path.stat().st_size // int(tokens)}"), 0
    with path.open("rb") as file:
        head = file.read(8)
    llmc = {llmc_header(dtype, 0)[:8]: dtype for dtype in ("uint16", "uint32")}.get(head)
    return (np.dtype(llmc), LLMC_HEADER_BYTES) if llmc else (np.dtype("uint16"), 0)


@dataclass(frozen=True, eq=False)
class PackedIds:
    path: Path
    size: int
    #: The tokens of each row group but the last.
    group_size: int

    @classmethod
    def of(cls, path: Path) -> "PackedIds":
        with checked_parquet(path) as file:
            rows, seq_length = file.metadata.num_rows, seq_length_of(file)
            return cls(path, rows * seq_length, seq_length * (file.metadata.row_group(0).num_rows if rows else 1))

    def read(self, start: int, stop: int) -> list[Ids]:
        firsts = range(start - start % self.group_size, stop, self.group_size) if start < stop else ()
        return [_group(self, first // self.group_size)[max(0, start - first) : stop - first] for first in firsts]


@lru_cache(maxsize=12)
def _group(ids: PackedIds, number: int) -> Ids:
    with checked_parquet(ids.path) as file:
        return group_ids(file, number)


@dataclass(frozen=True, eq=False)
class FittedIds:
    """The tokens of rows that `best_fit` has filled, in the documents' order and without the padding."""

    rows: PackedIds
    size: int

    @classmethod
    def of(cls, rows: PackedIds) -> "FittedIds":
        return cls(rows, int(_pieces(rows).offsets[-1]))

    def read(self, start: int, stop: int) -> list[Ids]:
        offsets, places = _pieces(self.rows)
        ids: list[Ids] = []
        for piece in range(offsets.searchsorted(start, "right") - 1, offsets.searchsorted(stop)):
            shift = int(places[piece] - offsets[piece])
            ids += self.rows.read(shift + max(start, offsets[piece]), shift + min(stop, offsets[piece + 1]))
        return ids

    def unpacked(self, places: Ids) -> Ids:
        """Where the tokens at these places in the rows come among the running tokens, and -1 for padding."""
        offsets, firsts = _pieces(self.rows)
        order = np.argsort(firsts)
        pieces = order[firsts[order].searchsorted(places, "right") - 1]
        found = offsets[pieces] + places - firsts[pieces]
        return np.where(found < offsets[pieces + 1], found, -1)


class _Pieces(NamedTuple):
    #: Where each begins among the running tokens, ascending, and then where the last ends.
    offsets: Ids
    #: Where each begins in the rows.
    places: Ids


@lru_cache(maxsize=16)
def _pieces(rows: PackedIds) -> _Pieces:
    with checked_parquet(rows.path) as file:
        groups = [group_pieces(file, number) for number in range(file.num_row_groups)]
    places = np.concatenate([number * rows.group_size + it for number, (it, _, _) in enumerate(groups)])
    offsets = np.concatenate([it for _, _, it in groups])
    order = np.argsort(offsets)
    return _Pieces(np.append(offsets[order], sum(it.sum() for _, it, _ in groups)), places[order])


def holds_packed_rows(path: Path) -> bool:
    return (path.parent.name, path.suffix) == ("packed", ".parquet") and path.is_file()


def stored_ids(path: Path) -> FlatIds | PackedIds | FittedIds:
    if not holds_packed_rows(path):
        return FlatIds.of(path)
    with checked_parquet(path) as file:
        return FittedIds.of(PackedIds.of(path)) if is_fitted(file) else PackedIds.of(path)
