"""Finding the lines that too many of a source's documents hold, however many lines there are."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa

from corpusmill.base.text.arrays import owners
from corpusmill.base.text.hashing import text_hashes
from corpusmill.base.text.numbers import Hashes, gathered
from corpusmill.clean.facts import EXCERPT_CHARS, CommonLine, Excerpt
from corpusmill.clean.repeated_ids import repeated_keys
from corpusmill.clean.steps.batches import Draft
from corpusmill.clean.steps.measures.lines import distinct_lines, line_with
from corpusmill.corpus.parts import part_groups, read_part
from corpusmill.corpus.spill import Records, Spill, distinct
from corpusmill.corpus.tables import PART, TableWriter, id_words, read_batches, rows_from

#: What `hash_lines` writes for each document: the hash of its text, and those of its distinct lines.
_HASHED = pa.schema([("text", pa.binary(16)), ("lines", pa.large_list(pa.uint64()))])
#: A line in some documents of a part. `row` is the first of them, counted through the source.
_COUNTED = np.dtype([("line", "<u8"), ("row", "<i8"), ("documents", "<u4"), ("part", "<u4")])
_LINE = np.dtype([("line", "<u8")])
_RANKED = np.dtype([("line", "<u8"), ("row", "<i8"), ("documents", "<i8")])
LINES_SHOWN = 25


def hash_lines(extracted: Path, path: Path) -> tuple[int, int]:
    """Write the hashes of a part's lines. Returns the numbers of rows and of hashed lines."""
    rows = lines = 0
    with TableWriter(path, _HASHED) as writer:
        for batch in read_part(extracted, ["text", "dropped"]):
            texts = Draft(batch).texts
            hashes, offsets = distinct_lines(texts)
            writer.write_batch(
                pa.record_batch([text_hashes(texts), pa.LargeListArray.from_arrays(offsets, hashes)], _HASHED)
            )
            rows, lines = rows + len(batch), lines + len(hashes)
    return rows, lines


class LineCounter:
    """Counts the documents that hold each line. Copies count once, or they would leave no line for dedup."""

    def __init__(self, hashed: Sequence[Path], rows: int, lines: int, scratch: Path, budget: int) -> None:
        self._hashed, self._rows, self._scratch, self._budget = hashed, rows, scratch, budget
        # Sorting takes several times the records' size.
        self._step = max(8, budget // 4 // _COUNTED.itemsize)
        self._partitions = 1 + lines // self._step
        self._common = Spill(scratch / "common", _LINE, budget // 4)
        self.distinct = 0
        self.commonest: Records = np.empty(0, _RANKED)

    def find(self, most_documents: int) -> None:
        counted = Spill(self._scratch / "counted", _COUNTED, self._budget // 2)
        for records in map(np.concatenate, gathered(self._counts(), self._step)):
            counted.add(records, records["line"] % np.uint64(self._partitions))
        for partition in range(self._partitions):
            self._judge(np.concatenate([np.empty(0, _COUNTED), *counted.drain(partition)]), most_documents)

    def common_in(self, part: int) -> Hashes:
        """The sorted hashes of a part's common lines. Each part can be asked for once."""
        return distinct(np.concatenate([np.empty(0, _LINE), *self._common.drain(part)])["line"])

    def _counts(self) -> Iterator[Records]:
        texts = (id_words(batch["text"]) for file in self._hashed for batch in read_batches(file, ["text"]))
        keyed = ((keys, np.ones(len(keys), np.bool_)) for keys in texts)
        copies, start = repeated_keys(keyed, self._rows, self._scratch, self._budget // 2), 0
        for part, file in enumerate(self._hashed):
            for batch in read_batches(file, ["lines"]):
                holders, is_first = owners(batch["lines"].offsets.to_numpy()), ~copies.among_next(len(batch))
                lines, first, kinds = np.unique(batch["lines"].flatten().to_numpy(), True, True)
                records = np.empty(len(lines), _COUNTED)
                records["line"], records["row"], records["part"] = lines, start + holders[first], part
                records["documents"] = np.bincount(kinds[is_first[holders]], minlength=len(lines))
                yield records
                start += len(batch)

    def _judge(self, records: Records, most_documents: int) -> None:
        lines, first, kinds = np.unique(records["line"], True, True)
        documents = np.bincount(kinds, records["documents"], len(lines)).astype(np.int64)
        is_common = documents > most_documents
        found = records[is_common[kinds]]
        self._common.add(found["line"].copy().view(_LINE), found["part"])
        self.distinct += int(is_common.sum())

        ranked = np.empty(len(lines), _RANKED)
        ranked["line"], ranked["row"], ranked["documents"] = lines, records["row"][first], documents
        ranked = np.concatenate([self.commonest, ranked[is_common]])
        self.commonest = ranked[np.lexsort((ranked["line"], -ranked["documents"]))[:LINES_SHOWN]]


def quoted(commonest: Records, extracted: dict[Path, int]) -> Iterator[CommonLine]:
    """The lines with their text. `extracted` has each part with its number of rows."""
    files, starts = list(extracted), np.cumsum([0, *extracted.values()])
    for line, row, documents in commonest.tolist():
        part = int(starts.searchsorted(row, "right")) - 1
        found = next(rows_from(part_groups(files[part]), row - int(starts[part]), PART.names))
        text = line_with(line, found["text"].encode()).decode()[:EXCERPT_CHARS]
        yield CommonLine(documents, row, Excerpt(found["id"].hex(), found["file"], found["position"], "", text))
