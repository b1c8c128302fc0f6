"""`format: parquet`. Position: the row, from 1. A block holds one Arrow batch."""

from __future__ import annotations

import math
from collections.abc import Iterator
from io import BytesIO
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

import pyarrow as pa
import pyarrow.parquet as pq

from corpusmill.base.errors import UserError
from corpusmill.reading.archives import damage_to, seekable
from corpusmill.reading.context import BLOCK_BYTES, Block, Member
from corpusmill.reading.formats.base import Reader
from corpusmill.reading.formats.fields import add_fields, no_such_field, spelled

if TYPE_CHECKING:
    from corpusmill.reading.rows import Rows

MAGIC = b"PAR1"
_ERRORS = (pa.ArrowInvalid, OSError)


def _open(file: Path | IO[bytes]) -> pq.ParquetFile:
    # Without a buffer size, a whole column chunk is read at once.
    return pq.ParquetFile(file, pre_buffer=False, buffer_size=BLOCK_BYTES, page_checksum_verification=True)


def row_group_sizes(path: Path, name: str) -> list[tuple[int, int]]:
    """The rows and the uncompressed bytes of each row group."""
    with damage_to(name, "Parquet", *_ERRORS), _open(path) as file:
        groups = map(file.metadata.row_group, range(file.num_row_groups))
        return [(group.num_rows, group.total_byte_size) for group in groups]


def _plain(kind: pa.DataType) -> pa.DataType:
    """Times become strings, since Python's own lack nanoseconds and time zones differ by machine."""
    if pa.types.is_struct(kind):
        return pa.struct([field.with_type(_plain(field.type)) for field in kind])
    if pa.types.is_list(kind) or pa.types.is_large_list(kind):
        return pa.large_list(_plain(kind.value_type))
    return pa.large_string() if pa.types.is_temporal(kind) or pa.types.is_decimal(kind) else kind


def _records(columns: dict[str, list[Any]]) -> list[dict[str, Any]]:
    return [dict(zip(columns, values, strict=True)) for values in zip(*columns.values(), strict=True)]


class ParquetReader(Reader):
    def blocks(self, member: Member, start: int = 0, end: int | None = None) -> Iterator[Block]:
        """The rows from `start` to `end`, counted from 0."""
        if not MAGIC.startswith(member.stream.peek(4)):
            raise UserError(f"{member.name} is not a Parquet file. Correct `format`, or add the name to `exclude`.")
        with seekable(member, self.reading) as raw, damage_to(member.name, "Parquet", *_ERRORS), _open(raw) as file:
            columns, row = self._columns(file, member.name), 0
            end = file.metadata.num_rows if end is None else end
            for index in range(file.num_row_groups):
                group = file.metadata.row_group(index)
                at, row = row, row + group.num_rows
                if row <= start or at >= end or at == row:
                    continue
                # The cap is for repeated texts, which a dictionary makes look small.
                size = min(1024, math.ceil(self.reading.block_bytes * group.num_rows / max(1, group.total_byte_size)))
                for batch in file.iter_batches(size, [index], columns, use_threads=False):
                    first, last = max(at, start), min(at + len(batch), end)
                    if first < last:
                        yield self._block(member, batch.slice(first - at, last - first), first)
                    at += len(batch)
                    if at >= end:
                        return

    def _columns(self, file: pq.ParquetFile, name: str) -> list[str]:
        field, present = self.source.text_field, file.schema_arrow.names
        column = spelled(field, present) or spelled(field.partition(".")[0], present)
        if column is None:
            raise no_such_field(name, field, [leaf.path.replace(".list.element", ".*") for leaf in file.schema])
        kept = self.source.keep_fields
        return [other for other in present if other == column or kept is None or other in (*kept, "title")]

    def _block(self, member: Member, batch: pa.RecordBatch, row: int) -> Block:
        sink = BytesIO()
        with pa.ipc.new_stream(sink, batch.schema) as writer:
            writer.write_batch(batch)
        return Block(member.name, member.rank, {}, sink.getvalue(), row, row + 1)

    def parse(self, block: Block, rows: Rows) -> None:
        batch, field = pa.ipc.open_stream(block.data).read_next_batch(), self.source.text_field
        text_column = spelled(field, batch.schema.names)
        pairs = zip(batch.schema.names, batch.columns, strict=True)
        columns = {name: self._values(column, name == text_column) for name, column in pairs}
        numbers = range(block.line, block.line + len(batch))
        del batch, pairs
        block.data = b""
        if text_column and all(type(text) is bytes for text in columns[text_column]):
            texts = columns.pop(text_column)
            rows.extend(block, numbers, texts, _records(columns))
        else:
            for row, record in zip(numbers, _records(columns), strict=True):
                add_fields(rows, block, row, record, field, row)

    def _values(self, column: pa.Array, is_text: bool) -> list[Any]:
        if pa.types.is_dictionary(column.type):
            column = column.dictionary_decode()
        # Older writers store text as plain bytes, and none promises that a string is valid.
        if is_text and str(column.type).removesuffix("_view").endswith(("string", "binary")):
            return [self.utf8(value or b"") for value in column.cast(pa.large_binary()).to_pylist()]
        kind = _plain(column.type)
        return list((column if kind == column.type else column.cast(kind)).to_pylist())
