"""Dealing the finished datasets of shards out to one for each source.

A shard's labels are a number for each document: the place of its source in the config, or `REPEAT`.
"""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

import numpy as np
from numpy.typing import NDArray

from corpusmill.base.integrity import CheckedFile
from corpusmill.outputs.common.megatron_index import Index, IndexWriter
from corpusmill.outputs.common.token_files import BLOCK, append_numbers

LABEL = np.dtype("<i2")
REPEAT = -1
#: Sequences or tokens that are dealt out at a time. Each turn opens the files of the sources that it meets.
_TURN = 1 << 20

Labels = NDArray[np.int16]
#: Numbers in blocks, with a label for each.
Labelled = Iterator[tuple[Labels, NDArray[Any]]]


class Dealer:
    def __init__(self, dtype: str, token_file: Callable[[int], Path], scratch: Path) -> None:
        """Begin without datasets. `token_file` gives a label's `.bin`, and is asked only for those with a document."""
        self._dtype, self._token_file, self._scratch = dtype, token_file, scratch
        #: By label.
        self.indexes: dict[int, IndexWriter] = {}

    def deal(self, tokens: Path, index: Index, labels: Path) -> None:
        def documents() -> Labelled:
            return zip(read_labels(labels), index.sequence_counts(), strict=True)

        def sequences() -> Labelled:
            return _contents(documents(), index.path, "<i4", index.lengths_offset)

        for label, sequence_counts in _by_label(documents()):
            if label not in self.indexes:
                self._begin(label)
            self.indexes[label].add_documents(sequence_counts)
        for label, lengths in _by_label(sequences()):
            self.indexes[label].add_sequences(lengths)
        for label, ids in _by_label(_contents(sequences(), tokens, self._dtype)):
            append_numbers(self._token_file(label), ids)

    def _begin(self, label: int) -> None:
        self.indexes[label] = IndexWriter(self._dtype, Path(mkdtemp(dir=self._scratch)))
        self._token_file(label).touch()


def read_labels(path: Path) -> Iterator[Labels]:
    """A shard's labels, in the blocks that an `Index` gives its documents in."""
    with CheckedFile(path) as file:
        while block := file.read(BLOCK * LABEL.itemsize):
            yield np.frombuffer(block, LABEL)


def _contents(holders: Labelled, path: Path, dtype: str, offset: int = 0) -> Labelled:
    """The numbers of a file, of which each holder takes so many and gives them its label."""
    with path.open("rb") as file:
        file.seek(offset)
        for labels, sizes in holders:
            ends = np.cumsum(sizes)
            for start in range(0, ends[-1], _TURN):
                sizes_in_turn = np.diff(np.clip(ends, start, start + _TURN), prepend=start)
                yield np.repeat(labels, sizes_in_turn), np.fromfile(file, dtype, sizes_in_turn.sum())


def _by_label(blocks: Iterable[tuple[Labels, NDArray[Any]]]) -> Iterator[tuple[int, NDArray[Any]]]:
    """Each block's numbers, label by label and in their order, without the repeats."""
    for labels, numbers in blocks:
        order = np.argsort(labels, kind="stable")
        labels, numbers = labels[order], numbers[order]
        starts = np.flatnonzero(np.diff(labels, prepend=REPEAT))
        yield from zip(labels[starts].tolist(), np.split(numbers, starts)[1:], strict=True)
