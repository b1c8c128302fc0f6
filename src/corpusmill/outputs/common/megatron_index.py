"""Megatron's `.idx`, which cuts the bare tokens of a `.bin` into sequences and documents."""

import shutil
import struct
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from corpusmill.outputs.common.damage import expect
from corpusmill.outputs.common.facts import TokenFileFacts
from corpusmill.outputs.common.token_files import append_numbers, check_tokens, read_numbers

#: Magic, version, dtype code, sequences, and entries in the document index.
_HEADER = struct.Struct("<9sQBQQ")
_MAGIC = b"MMIDIDX\x00\x00"
_DTYPE_CODES = {"uint16": 8, "int32": 4}


class IndexWriter:
    """Collects the three arrays of an `.idx` in scratch files, since its header needs their sizes.

    It keeps no file open, so a job can have one for each of a thousand sources.
    """

    def __init__(self, dtype: str, scratch: Path) -> None:
        self.dtype = dtype
        self.tokens = self.sequences = self.documents = 0
        self._sequences_in_documents = 0
        self._lengths, self._pointers, self._ends = (scratch / name for name in ("lengths", "pointers", "documents"))
        self._lengths.touch()
        self._pointers.touch()
        append_numbers(self._ends, np.zeros(1, "<i8"))

    def add(self, lengths: NDArray[np.int64], sequences: NDArray[np.int64]) -> None:
        """Add documents of so many `sequences` each. As in Megatron, a sequence without tokens is left out."""
        self.add_documents(np.diff(np.cumsum(lengths > 0)[np.cumsum(sequences) - 1], prepend=0))
        self.add_sequences(lengths[lengths > 0])

    def add_index(self, index: "Index") -> None:
        for sequences in index.sequence_counts():
            self.add_documents(sequences)
        for lengths in index.lengths():
            self.add_sequences(lengths)

    def add_documents(self, sequences: NDArray[np.int64]) -> None:
        """Add documents of so many sequences. Those are added apart, before or after."""
        append_numbers(self._ends, (self._sequences_in_documents + np.cumsum(sequences)).astype("<i8"))
        self._sequences_in_documents += int(sequences.sum())
        self.documents += len(sequences)

    def add_sequences(self, lengths: NDArray[np.int64]) -> None:
        starts = self.tokens + np.cumsum(lengths) - lengths
        append_numbers(self._lengths, lengths.astype("<i4"))
        append_numbers(self._pointers, (starts * np.dtype(self.dtype).itemsize).astype("<i8"))
        self.tokens += int(lengths.sum())
        self.sequences += len(lengths)

    def finish(self, path: Path) -> None:
        with path.open("wb") as file:
            file.write(_HEADER.pack(_MAGIC, 1, _DTYPE_CODES[self.dtype], self.sequences, self.documents + 1))
            for array in (self._lengths, self._pointers, self._ends):
                with array.open("rb") as numbers:
                    shutil.copyfileobj(numbers, file)


class Index:
    """An `.idx`, read in blocks."""

    lengths_offset = _HEADER.size

    def __init__(self, path: Path) -> None:
        self.path = path
        with path.open("rb") as file:
            magic, version, code, sequences, entries = _HEADER.unpack(file.read(_HEADER.size).ljust(_HEADER.size))
        dtypes = {number: name for name, number in _DTYPE_CODES.items()}
        expect((magic, version) == (_MAGIC, 1) and code in dtypes, path, "its header is not Megatron's")
        size = _HEADER.size + 12 * sequences + 8 * entries
        expect(path.stat().st_size == size, path, "its size does not match its header")
        self.dtype: str = dtypes[code]
        self.sequences: int = sequences
        self.documents: int = entries - 1

    def lengths(self) -> Iterator[NDArray[np.int64]]:
        return (block.astype(np.int64) for block in read_numbers(self.path, "<i4", self.sequences, _HEADER.size))

    def document_ends(self) -> Iterator[NDArray[np.int64]]:
        """For each document, the number of sequences up to its end."""
        return read_numbers(self.path, "<i8", self.documents, _HEADER.size + 12 * self.sequences + 8)

    def sequence_counts(self) -> Iterator[NDArray[np.int64]]:
        """For each document, the number of its sequences."""
        last = 0
        for ends in self.document_ends():
            yield np.diff(ends, prepend=last)
            last = ends[-1]

    def sequence_ends(self) -> Iterator[NDArray[np.int64]]:
        """For each sequence, the number of tokens up to its end. Raises if the stored pointers disagree."""
        tokens, width = 0, np.dtype(self.dtype).itemsize
        pointers = read_numbers(self.path, "<i8", self.sequences, _HEADER.size + 4 * self.sequences)
        for lengths, starts in zip(self.lengths(), pointers, strict=True):
            ends = tokens + np.cumsum(lengths)
            expect(np.array_equal((ends - lengths) * width, starts), self.path, "its pointers and lengths disagree")
            tokens = int(ends[-1])
            yield ends


def check_dataset(tokens: Path, index_file: Path, facts: TokenFileFacts, documents: int) -> None:
    index = Index(index_file)
    found = (index.dtype, index.documents, max((int(ends[-1]) for ends in index.sequence_ends()), default=0))
    expect(found == (facts.dtype, documents, facts.tokens), index_file, "its counts are not those written")
    last = 0
    for ends in index.document_ends():
        expect(np.diff(ends, prepend=last).min() >= 0, index_file, "its documents are out of order")
        last = int(ends[-1])
    expect(last == index.sequences, index_file, "its documents do not cover its sequences")
    each_sequence_is_ended = facts.eod_id is not None and index.sequences == documents
    check_tokens(tokens, facts, (ends - 1 for ends in index.sequence_ends()) if each_sequence_is_ended else ())
