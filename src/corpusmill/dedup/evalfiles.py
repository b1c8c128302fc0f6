"""Finding and reading the evaluation files that `dedup.decontaminate` names."""

import csv
import io
import json
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, zip_longest
from pathlib import Path
from typing import Any, NamedTuple

from corpusmill.base.readable import why_unreadable
from corpusmill.base.text.encoding import decode
from corpusmill.errors import UserError
from corpusmill.reading.archives import HEAD
from corpusmill.reading.finding import matching_files, names_one_file, root_of
from corpusmill.reading.formats.fields import field_names, spelled
from corpusmill.reading.streams import Damaged, codec_of, decompress, open_range

#: One more suffix may follow: that of a compression, or the `.txt` that a browser adds.
_KIND = re.compile(r".*\.(json|jsonl|ndjson|csv|tsv|parquet|arrow)(\.\w+)?$")
_LISTS = ("data", "examples", "instances", "items", "questions", "records", "rows")
_ADDRESSES = re.compile(r"(\s*+https?://\S++)++\s*+")
_HEADER_WORDS, _TITLE_ROWS = 4, 30
_FULL_LINE_CHARS = 50
_ENDED = re.compile(r"[.?!][\"'”’)]*$")
_SPACE = re.compile(r"\s*")


class Item(NamedTuple):
    """One record of an evaluation file."""

    #: Such as `line 12`.
    place: str
    fields: list[str]
    #: True for a line of plain text that follows another. An n-gram may span both, as in a wrapped paragraph.
    runs_on: bool = False
    #: True for such a line that only ends a sentence which a full line before it began.
    is_tail: bool = False


def evaluation_files(patterns: Iterable[str]) -> dict[str, Path]:
    """By name, which is the path from the folder that holds them all."""
    files = {file for pattern in patterns for file in files_of(pattern)}
    root = os.path.commonpath([file.parent for file in files]) if files else ""
    return {file.relative_to(root).as_posix(): file for file in sorted(files)}


def files_of(pattern: str) -> list[Path]:
    """The files of one entry of `dedup.decontaminate`."""
    root, below = root_of(pattern)
    found = [Path(os.path.abspath(root / name)) for name in matching_files(root, below)]  # noqa: PTH100
    if not names_one_file(root, below):
        found = [file for file in found if file.is_file() and not file.name.startswith(".")]
    if not found:
        raise UserError(
            f"dedup.decontaminate: {pattern!r} matches no file. Relative paths start at {Path.cwd()}. "
            "Correct the path or remove it."
        )
    for file in found:
        if problem := why_unreadable(file):
            raise UserError(f"dedup.decontaminate: {file} {problem}. Make it readable, or leave it out.")
    return found


def _unpacked(path: Path) -> bytes:
    stream = open_range(path)
    if codec := codec_of(stream.peek(HEAD), path.name):
        return b"".join(chunk for _, chunk in decompress(stream, codec, path.name))
    return b"".join(stream)


def _kind_of(path: Path) -> str:
    """Such as `jsonl`, and empty for plain text."""
    return found[1] if (found := _KIND.search(path.name.lower())) else ""


def require_fields(paths: Iterable[Path], fields: Sequence[str]) -> None:
    """Raise for a field that none of these readable files has. It is misspelt, and what was meant goes unguarded."""
    tables = [path for path in paths if _kind_of(path)]
    for field in fields if tables else ():
        records = (record for path in tables for _, record in _records(path, _kind_of(path), fields))
        if not any(list(_at(record, field)) for record in records):
            raise UserError(
                f"`dedup.decontaminate_fields` names {field!r}, which no evaluation file has. Correct it or remove it."
            )


def evaluation_items(path: Path, fields: Sequence[str]) -> Iterator[Item]:
    """With the strings of these `fields`, or of all. Plain text has none to choose from."""
    kind = _kind_of(path)
    try:
        yield from _chosen(_records(path, kind, fields), fields, path) if kind else _lines(path)
    except (ValueError, OSError, RecursionError, csv.Error, Damaged) as error:
        problem = error.problem if isinstance(error, Damaged) else error
        raise UserError(
            f"The evaluation file {path} cannot be read: {problem}. Give `dedup.decontaminate` Parquet or Arrow files, "
            "or JSON, JSONL, CSV or text files, plain or compressed."
        ) from error


def _text_of(path: Path) -> str:
    if "\0" in (text := decode(_unpacked(path))):
        raise ValueError("it is not text")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _lines(path: Path) -> Iterator[Item]:
    lines = ((number, line.strip()) for number, line in enumerate(io.StringIO(_text_of(path)), 1) if line.strip())
    previous = ""
    for number, line in lines:
        is_wrapped = len(previous) >= _FULL_LINE_CHARS and not _ENDED.search(previous)
        is_tail = is_wrapped and not line[0].isupper() and bool(_ENDED.search(line))
        yield Item(f"line {number}", [line], runs_on=bool(previous), is_tail=is_tail)
        previous = line


def _chosen(records: Iterable[tuple[str, Any]], fields: Sequence[str], path: Path) -> Iterator[Item]:
    present: dict[str, None] = {}
    has_any = False
    for place, record in records:
        values = [value for field in fields for value in _at(record, field)] if fields else [record]
        if texts := [text.encode(errors="replace").decode() for text in _strings(values)]:
            has_any = True
            yield Item(place, texts)
        elif not present:
            present = dict.fromkeys(field_names(record))
    if fields and present and not has_any:
        names = ", ".join(repr(name[:40]) for name in list(present)[:20])
        raise UserError(
            f"The evaluation file {path} has no text in the fields of `dedup.decontaminate_fields`. Add one of its "
            f"own, or leave the file out: {names}."
        )


def _at(value: Any, field: str) -> Iterator[Any]:
    """A dot reaches into an object, and into every item of a list."""
    first, _, rest = field.partition(".")
    if isinstance(value, list):
        for item in value:
            yield from _at(item, rest) if first == "*" and rest else [item] if field == "*" else _at(item, field)
    elif isinstance(value, dict) and (key := spelled(field, value)) is not None:
        yield value[key]
    elif isinstance(value, dict) and rest and (key := spelled(first, value)) is not None:
        yield from _at(value[key], rest)


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        # The address of a source would match every page that cites it.
        yield from [value] if value.strip() and not _ADDRESSES.fullmatch(value) else ()
    elif isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)


def _records(path: Path, kind: str, fields: Sequence[str]) -> Iterator[tuple[str, Any]]:
    if kind in ("parquet", "arrow"):
        return ((f"row {number}", row) for number, row in enumerate(_table_rows(path, kind), 1))
    return _csv_rows(_text_of(path), kind, fields) if kind in ("csv", "tsv") else _json_records(_text_of(path))


def _table_rows(path: Path, kind: str) -> Iterator[dict[str, Any]]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    if kind == "parquet":
        is_packed = codec_of(open_range(path).peek(HEAD), path.name)
        batches = pq.ParquetFile(pa.py_buffer(_unpacked(path)) if is_packed else path).iter_batches(1000)
    else:
        data = pa.py_buffer(_unpacked(path))
        is_file = data[:6].to_pybytes() == b"ARROW1"
        batches = (pa.ipc.open_file if is_file else pa.ipc.open_stream)(data).read_all().to_batches(1000)
    return chain.from_iterable(batch.to_pylist() for batch in batches)


def _csv_rows(text: str, kind: str, fields: Sequence[str]) -> Iterator[tuple[str, dict[str, str]]]:
    """The header is the first row with one of `fields`, or else the very first."""
    rows = list(_numbered_rows(text, kind))
    headers = (at for at, (_, cells) in enumerate(rows[:_TITLE_ROWS]) if any(spelled(it, cells) for it in fields))
    rows = rows[next(headers, 0) :]
    names = rows[0][1] if rows else []
    # Some files have no header.
    is_record = any(len(name.split()) > _HEADER_WORDS or not name.isascii() for name in names) and not fields
    for line, cells in rows[not is_record :]:
        record: dict[str, str] = {}
        for column, (name, cell) in enumerate(zip_longest(names, cells, fillvalue=""), 1):
            record[name if name and name not in record else f"column {column}"] = cell
        yield f"line {line}", record


def _numbered_rows(text: str, kind: str) -> Iterator[tuple[int, list[str]]]:
    """In TSV a quotation mark is text, and an odd one must not join rows."""
    csv.field_size_limit(max(len(text), csv.field_size_limit()))
    if kind == "tsv":
        rows = csv.reader(io.StringIO(text), delimiter="\t", quoting=csv.QUOTE_NONE)
    else:
        rows = csv.reader(io.StringIO(text), delimiter=_delimiter_of(text), skipinitialspace=True)
    line = 1
    for cells in rows:
        if any(cells):
            yield line, [cell.strip('"') for cell in cells]
        line = rows.line_num + 1


def _delimiter_of(text: str) -> str:
    """The one that most of the first lines have outside quotes. Prose has commas too, but a header does not."""
    lines = re.sub(r'"[^"]*"', "", text[:100_000]).split("\n")[:_TITLE_ROWS]
    return max(",;\t|", key=lambda delimiter: sum(delimiter in line for line in lines))


def _json_records(text: str) -> Iterator[tuple[str, Any]]:
    """One value after another, which reads a JSON file and JSON lines alike."""
    decoder, end, line = json.JSONDecoder(strict=False), 0, 1
    counted = 0
    while (start := _past_space(text, end)) < len(text):
        is_first, (value, end) = end == 0, decoder.raw_decode(text, start)
        line, counted = line + text.count("\n", counted, start), start
        if is_first and _past_space(text, end) == len(text) and (records := _records_within(value)):
            yield from records
        else:
            yield f"line {line}", value


def _past_space(text: str, place: int) -> int:
    return found.end() if (found := _SPACE.match(text, place)) else place


def _records_within(value: Any) -> list[tuple[str, Any]]:
    """Of a file that is one value: a list's items, or those of an object's list `data` or `examples` and the like."""
    if isinstance(value, list):
        return [(f"record {number}", item) for number, item in enumerate(value, 1)]
    lists = (key for key in _LISTS if isinstance(value, dict) and isinstance(value.get(key), list))
    if (key := next(lists, None)) is None:
        return []
    return [*_records_within(value.pop(key)), (f"the fields beside `{key}`", value)]
