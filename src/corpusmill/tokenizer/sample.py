"""Seeded samples of a source's kept documents, cut into passages.

A sample follows from the documents' ids and texts alone: not from parts, shards, cores or memory.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from corpusmill.base.text.arrays import BATCH_BYTES
from corpusmill.base.text.numbers import Flags, Ints, offsets_of
from corpusmill.base.text.scripts import HAN, KANA, KHMER, THAI_TO_BURMESE
from corpusmill.base.text.texts import Texts
from corpusmill.config import Config
from corpusmill.corpus import draws, tables
from corpusmill.corpus.index import KEPT, IndexRows, SourceIndex
from corpusmill.corpus.parts import part_groups
from corpusmill.corpus.splits import limits_of, splits

#: Passages let a sample stop inside a huge document, and keep the trainers' batches small.
PASSAGE_BYTES = 4_000
_BIN_BITS = 20
SCHEMA = pa.schema([("text", pa.string())])


def script_bytes(data: NDArray[np.uint8]) -> Counter[str]:
    """The bytes of UTF-8 text in each of `budget.SCRIPTS`, told from the first two bytes of each character."""
    places = np.flatnonzero(data >= 0xE0)
    blocks = np.bincount((data[places] & 0x1F).astype(np.uint16) << 6 | data[places + 1] & 0x3F, minlength=0x400)

    def within(*ranges: range) -> int:
        return 3 * sum(int(blocks[span.start >> 6 : span.stop >> 6].sum()) for span in ranges)

    latin = int(np.count_nonzero(data < 0x80))
    han = within(HAN)
    unspaced = within(THAI_TO_BURMESE, KHMER, KANA)
    return Counter(latin=latin, other=len(data) - latin - han - unspaced, han=han, unspaced=unspaced)


def _passage_cuts(text: NDArray[np.uint8]) -> Iterator[int]:
    """Where passages end: after a line break if there is one, else before a space, else between two characters."""
    start = 0
    while len(text) - start > PASSAGE_BYTES:
        window = text[start : start + PASSAGE_BYTES].tobytes()
        cut = window.rfind(b"\n", PASSAGE_BYTES // 2) + 1 or window.rfind(b" ", PASSAGE_BYTES // 2)
        start += cut if cut > 0 else PASSAGE_BYTES
        while text[start] & 0xC0 == 0x80:
            start -= 1
        yield start


class Candidates:
    """The kept documents of one source in some splits."""

    def __init__(self, index: SourceIndex, wanted: Sequence[int], config: Config) -> None:
        self._index, self._splits, self._config = index, wanted, config
        self.source, self._limits = index.source, limits_of(index, config)
        self.documents = self.bytes = 0
        for _, rows in index.chunks():
            sizes = rows["bytes"][self._eligible(rows)]
            self.documents += len(sizes)
            self.bytes += int(sizes.sum())

    def chunks(self) -> Iterator[tuple[int, IndexRows, Flags]]:
        """The index's chunks, each with which of its rows are among them."""
        return ((start, rows, self._eligible(rows)) for start, rows in self._index.chunks())

    def _eligible(self, rows: IndexRows) -> NDArray[np.bool_]:
        wanted = np.isin(splits(rows, self._config, self._limits), self._splits)
        wanted &= rows["verdict"] == KEPT
        return wanted

    def _bins(self, rows: IndexRows) -> NDArray[np.int64]:
        numbers = draws.draw(rows["id"], self._config.seed, "sample")
        return (numbers >> np.uint64(64 - _BIN_BITS)).astype(np.int64)

    def _last_bin(self, size: float) -> int:
        """Where to stop taking documents by their random numbers. A histogram finds it without holding them all."""
        sizes = np.zeros(1 << _BIN_BITS, np.int64)
        for _, rows in self._index.chunks():
            rows = rows[self._eligible(rows)]
            np.add.at(sizes, self._bins(rows), rows["bytes"].astype(np.int64))
        return int(np.searchsorted(np.cumsum(sizes), size))

    def read(
        self, choose: Callable[[int, IndexRows], Flags], columns: Sequence[str]
    ) -> Iterator[tuple[Ints, IndexRows, pa.RecordBatch]]:
        """The chosen documents' numbers in the index, their rows and these of their columns."""
        for part, span in self._index.parts.items():
            for group in part_groups(self._index.file_of(part)):
                start = span.start + group.rows.start
                rows = self._index.rows(start, len(group.rows))
                chosen = self._eligible(rows) & choose(start, rows)
                if chosen.any():
                    yield start + np.flatnonzero(chosen), rows[chosen], group.read(columns, chosen)

    def _documents(self, size: float) -> Iterator[tuple[NDArray[np.uint64], Texts]]:
        last = self._last_bin(size)
        chosen = self.read(lambda start, rows: self._bins(rows) <= last, ["text"])
        return ((rows["id"], Texts.of(batch["text"])) for _, rows, batch in chosen)

    def draw(self, size: float, file: Path) -> "Drawn":
        """Whole documents of at least `size` bytes, or all that there are. Their text waits in `file`."""
        # Two growing buffers, since many small arrays would pin the freed row groups between them.
        drawn, lengths, ranks = Drawn(file), bytearray(), bytearray()
        with file.open("wb") as out:
            for ids, texts in self._documents(size) if size else ():
                passages, passage_ids = _cut(ids, texts)
                out.write(texts.data.data)
                lengths += np.diff(passages.offsets).astype(np.uint16).data
                ranks += (draws.draw(passage_ids, self._config.seed, "passage") >> 32).astype(np.uint32).data
                for batch in passages.batches(BATCH_BYTES, len(passages)):
                    drawn.scripts.update(script_bytes(batch.data))
        drawn.lengths, drawn.ranks = np.frombuffer(lengths, np.uint16), np.frombuffer(ranks, np.uint32)
        return drawn


def _cut(ids: NDArray[np.uint64], texts: Texts) -> tuple[Texts, NDArray[np.uint64]]:
    """The passages, each with an id made of its document's and its place in it."""
    long = np.flatnonzero(np.diff(texts.offsets) > PASSAGE_BYTES).tolist()
    cuts = [texts.offsets[index] + cut for index in long for cut in _passage_cuts(texts[index])]
    offsets = np.union1d(texts.offsets, np.array(cuts, np.int64))
    owners = np.searchsorted(texts.offsets, offsets[:-1], "right") - 1
    passage_ids = ids[owners]
    passage_ids[:, 1] += (offsets[:-1] - texts.offsets[owners]).astype(np.uint64)
    return Texts(texts.data, offsets), passage_ids


@dataclass
class Drawn:
    file: Path
    scripts: Counter[str] = field(default_factory=Counter)
    lengths: NDArray[np.uint16] = field(default_factory=lambda: np.empty(0, np.uint16))
    ranks: NDArray[np.uint32] = field(default_factory=lambda: np.empty(0, np.uint32))

    def passages(self, size: float) -> Iterator[pa.Array]:
        """Random passages of at most `size` bytes in all, but at least one, in the order of the source."""
        order = np.argsort(self.ranks, kind="stable")
        keep = np.zeros(len(order), np.bool_)
        fitting = int(np.searchsorted(np.cumsum(self.lengths[order], dtype=np.int64), size, "right"))
        keep[order[: max(1, fitting)]] = True
        step = BATCH_BYTES // PASSAGE_BYTES
        with self.file.open("rb") as file:
            for start in range(0, len(keep), step):
                offsets = offsets_of(self.lengths[start : start + step])
                texts = Texts(np.frombuffer(file.read(offsets[-1]), np.uint8), offsets)
                yield texts.as_strings().filter(keep[start : start + step])


def shares(sizes: Mapping[str, int], wanted: Mapping[str, float]) -> dict[str, float]:
    """Each source's share of the sample. Sources without a `wanted` share divide the rest by size."""
    named = {source: share for source, share in wanted.items() if sizes[source]}
    others = {source: size for source, size in sizes.items() if size and source not in wanted}
    rest = max(0.0, 1 - sum(named.values()))
    weights = named | {source: rest * size / sum(others.values()) for source, size in others.items()}
    return {source: weights[source] / sum(weights.values()) for source in sizes if weights.get(source, 0) > 1e-12}


def read_sample(path: Path) -> Iterator[str]:
    for batch in tables.read_batches(path):
        yield from batch["text"].to_pylist()
