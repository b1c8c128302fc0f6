"""A part on disk. Its text is stored once, by `extract`.

`extract` writes a Parquet table of all columns but the text, and beside it a block of texts for each row group.
`clean` writes a table of its measurements, and beside it a block of the texts that it changed in each of those row
groups. Where it changed a conversation, the block also has the new `meta` with its outline, under the row's complement.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from corpusmill.base.integrity import CheckedFile
from corpusmill.base.text.arrays import compute, replaced
from corpusmill.base.text.numbers import Flags
from corpusmill.corpus.blocks import BlockReader, BlockWriter
from corpusmill.corpus.conversations import has_outline
from corpusmill.corpus.tables import PART, RowGroup, TableWriter, read_batches, row_groups, schema_of
from corpusmill.engine import upgrade

_TEXTS = pa.schema([("text", pa.string())])
_CHANGES = pa.schema([("row", pa.int32()), ("text", pa.string())])
#: Measurements take a few dozen bytes, and `concatenate` reads them fastest in large groups.
_MEASURED_ROWS = 1 << 15

#: Gives the file to write in place of a path.
Output = Callable[[Path], Path]
Columns = dict[str, pa.Array]


def texts_file(table: Path) -> Path:
    return table.with_suffix(".texts")


def _extracted(cleaned: Path) -> Path:
    return cleaned.parents[2] / "extract" / cleaned.parent.name / cleaned.name


class ExtractedWriter:
    def __init__(self, path: Path, output: Output) -> None:
        self._table = TableWriter(output(path), PART.remove(PART.get_field_index("text")))
        self._texts = BlockWriter(output(texts_file(path)))

    def write(self, batch: pa.RecordBatch) -> None:
        self._table.write_batch(batch.drop_columns("text"))
        self._texts.write(batch.select(["text"]))

    def close(self) -> None:
        self._table.close()
        self._texts.close()


class CleanedWriter:
    """Takes each batch of the extracted part in turn."""

    def __init__(self, path: Path, output: Output, measured: pa.Schema) -> None:
        self._table, self._changes = TableWriter(output(path), measured), BlockWriter(output(texts_file(path)))
        self._held: list[pa.RecordBatch] = []

    def write(self, measured: pa.RecordBatch, texts: pa.Array, changed: np.ndarray, metas: Mapping[int, str]) -> None:
        rows = np.flatnonzero(changed).astype(np.int32)
        changes = pa.record_batch([rows, texts if changed.all() else compute("take", texts, rows)], _CHANGES)
        if metas:
            changes = pa.concat_batches(
                [changes, pa.record_batch([[~row for row in metas], [*metas.values()]], _CHANGES)]
            )
        self._changes.write(changes)
        self._held.append(measured)
        if sum(map(len, self._held)) >= _MEASURED_ROWS:
            self._flush()

    def _flush(self) -> None:
        if self._held:
            self._table.write_batch(pa.concat_batches(self._held))
            self._held = []

    def close(self) -> None:
        self._flush()
        self._table.close()
        self._changes.close()


class _Texts:
    """The final texts of a part's row groups. Its files are opened when the first is asked for."""

    def __init__(self, table: Path, cleaned: Path | None, files: ExitStack) -> None:
        self._table, self._cleaned, self._files = table, cleaned, files

    def _blocks(self, table: Path, schema: pa.Schema) -> BlockReader:
        return BlockReader(self._files.enter_context(CheckedFile(texts_file(table))), schema)

    @cached_property
    def _as_read(self) -> BlockReader:
        return self._blocks(self._table, _TEXTS)

    @cached_property
    def _changes(self) -> BlockReader | None:
        return self._blocks(self._cleaned, _CHANGES) if self._cleaned else None

    def _changed(self, group: RowGroup) -> tuple[pa.RecordBatch | None, pa.RecordBatch | None]:
        """The changed texts, and the changed `meta`."""
        if not (changes := self._changes and self._changes.read(group.number)):
            return None, None
        count = int(np.count_nonzero(changes["row"].to_numpy() >= 0))
        return changes.slice(0, count), changes.slice(count)

    def with_outlines(self, group: RowGroup, metas: pa.Array) -> pa.Array:
        """A group's `meta`, with the outlines of the final texts."""
        if not self._cleaned or not has_outline(metas).any() or not (changes := self._changed(group)[1]):
            return metas
        changed = np.zeros(len(metas), np.bool_)
        changed[~changes["row"].to_numpy()] = True
        return replaced(metas, changed, changes["text"])

    def of(self, group: RowGroup, wanted: Flags | None) -> pa.Array:
        changes, _ = self._changed(group)
        if changes and len(changes) == len(group.rows):
            return _only(changes["text"], wanted)
        stored = self._as_read.read(group.number)
        assert stored
        if not changes:
            return _only(stored["text"], wanted)
        changed = np.zeros(len(stored), np.bool_)
        changed[changes["row"].to_numpy()] = True
        if wanted is None:
            return replaced(stored["text"], changed, changes["text"])
        return replaced(_only(stored["text"], wanted), changed[wanted], _only(changes["text"], wanted[changed]))


def _only(column: pa.Array, wanted: Flags | None) -> pa.Array:
    return column if wanted is None else compute("filter", column, wanted)


class PartGroup(NamedTuple):
    """A row group of a part. Nothing of it is read until it is asked for."""

    fields: RowGroup
    texts: _Texts

    @property
    def rows(self) -> range:
        return self.fields.rows

    def read(self, columns: Sequence[str] = PART.names, wanted: Flags | None = None) -> pa.RecordBatch:
        """All rows, or only the `wanted` ones."""
        wanted = None if wanted is None or wanted.all() else wanted
        names = [name for name in columns if name != "text"]
        fields = self.fields.read(names).columns if names else []
        found = dict(zip(names, fields, strict=True))
        if "meta" in found and "text" in columns:
            found["meta"] = self.texts.with_outlines(self.fields, found["meta"])
        found = {name: _only(column, wanted) for name, column in found.items()}
        if "text" in columns:
            found["text"] = self.texts.of(self.fields, wanted)
        return pa.record_batch({name: found[name] for name in columns})


def _has_fields(table: Path) -> bool:
    return "file" in schema_of(table).names


def fields_are_there(cleaned: Path) -> bool:
    """Whether all columns but the text can be read."""
    return cleaned.is_file() and (_has_fields(cleaned) or _extracted(cleaned).is_file())


def part_groups(path: Path) -> Iterator[PartGroup]:
    """The row groups of a part as `extract` or `clean` left it, or of a table that `tidy` kept of one."""
    table, cleaned = (path, None) if _has_fields(path) else (_extracted(path), path)
    with ExitStack() as files:
        texts = _Texts(table, cleaned, files)
        for group in files.enter_context(closing(row_groups(table))):
            yield PartGroup(group, texts)


def read_part(path: Path, columns: Sequence[str] = PART.names) -> Iterator[pa.RecordBatch]:
    return (group.read(columns) for group in part_groups(path))


def measures_in(cleaned: Path) -> pa.Schema:
    """What `clean` measured, without the documents' own columns."""
    return pa.schema(field for field in schema_of(cleaned) if field.name not in PART.names)


def with_measures(
    cleaned: Path, names: Sequence[str], span: range | None = None
) -> Iterator[tuple[PartGroup, Columns]]:
    """The row groups that hold any of these rows, or else all, each with these columns of `clean`'s table."""
    with closing(row_groups(cleaned)) as measured:
        held, table = range(0), None
        for group in part_groups(cleaned):
            if span is not None and not (group.rows.start < span.stop and span.start < group.rows.stop):
                continue
            # A group of measurements ends where one of the part's does.
            if names and group.rows.start not in held:
                found = next(it for it in measured if group.rows.start in it.rows)
                held, table = found.rows, found.read(names)
            own = table.slice(group.rows.start - held.start, len(group.rows)) if table else {}
            yield group, {name: own[name] for name in names}


def read_measured(cleaned: Path, fields: Sequence[str] = ()) -> Iterator[pa.RecordBatch]:
    """`id`, `dropped` and all that `clean` measured, with these of the documents' own columns."""
    if not fields:
        return map(_with_later_columns, read_batches(cleaned))
    groups = with_measures(cleaned, schema_of(cleaned).names)
    return (_with_later_columns(joined(group.read(fields), measures)) for group, measures in groups)


def joined(batch: pa.RecordBatch, columns: Columns) -> pa.RecordBatch:
    return pa.record_batch(dict(zip(batch.schema.names, batch.columns, strict=True)) | columns)


def _with_later_columns(batch: pa.RecordBatch) -> pa.RecordBatch:
    for later in upgrade.FORERUNNERS.keys() - batch.schema.names:
        batch = batch.append_column(later, batch[upgrade.FORERUNNERS[later]])
    return batch
