"""Finding and reading the evaluation files that `dedup.decontaminate` names."""

import io
import json
import os
import re
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from corpusmill.base.readable import why_unreadable
from corpusmill.base.text.encoding import decode
from corpusmill.config import Source
from corpusmill.errors import UserError
from corpusmill.reading.archives import HEAD, Unpacker
from corpusmill.reading.context import Block, Member, Reading
from corpusmill.reading.files import read_blocks
from corpusmill.reading.finding import matching_files, names_one_file, root_of
from corpusmill.reading.formats import reader_class
from corpusmill.reading.formats.base import Reader
from corpusmill.reading.formats.decoding import MixedEncodings
from corpusmill.reading.formats.fields import field_names, spelled
from corpusmill.reading.streams import Damaged, codec_of, decompress, open_range

#: One more suffix may follow: that of a compression, or the `.txt` that a browser adds.
_KIND = re.compile(r".*\.(json|jsonl|ndjson|csv|tsv|parquet|arrow)(\.\w+)?$")
_LISTS = ("data", "examples", "instances", "items", "questions", "records", "rows")
_ADDRESSES = re.compile(r"(\s*+https?://\S++)++\s*+")
_HEADER_WORDS = 4
_NAMES_SHOWN = 20
_FULL_LINE_CHARS = 50
_ENDED = re.compile(r"[.?!][\"'”’)]*$")
_FORMATS = {"json": "jsonl", "ndjson": "jsonl", "tsv": "csv"}
T = TypeVar("T")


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
    """The files by name, which is the path from the folder that holds them all."""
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
    """A file's format, such as `jsonl`, and empty for plain text."""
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
    """A file's items, with the strings of these `fields`, or of all. Plain text has none to choose from."""
    if not (kind := _kind_of(path)):
        return _naming_failures(_lines(path), path)
    return _chosen(_naming_failures(_records(path, kind, fields), path), fields, path)


def _naming_failures(values: Iterator[T], path: Path) -> Iterator[T]:
    """The values, with advice on evaluation files in place of a reader's advice on sources."""
    try:
        yield from values
    except MixedEncodings:
        raise UserError(f"The evaluation file {path} is UTF-8 only in part. Save all of it as UTF-8.") from None
    except (ValueError, OSError, RecursionError, UserError) as error:
        problem = error.problem if isinstance(error, Damaged) else str(error).partition(". ")[0]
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
        elif not has_any and len(present) < _NAMES_SHOWN:
            present |= dict.fromkeys(field_names(record))
    if fields and present and not has_any:
        names = ", ".join(repr(name[:40]) for name in list(present)[:_NAMES_SHOWN])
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
    """Each record after its place, by the reader that a source of that format has."""
    if kind == "json":
        with suppress(json.JSONDecodeError):  # Then it holds several values.
            value = json.loads(_text_of(path), strict=False)
            yield from _records_within(value) or [("line 1", value)]
            return
    # In TSV a quotation mark is text, and an odd one must not join rows.
    dialect = {"delimiter": "\t", "quoted": False} if kind == "tsv" else {"escape": "double"}
    settings = Source(format=_FORMATS.get(kind, kind), text_field="", max_record_mb=2000, **dialect)
    if settings.format == "csv":
        settings, header = _with_header(path, settings, fields)
        is_first_record = any(len(name.split()) > _HEADER_WORDS or not name.isascii() for name in header)
        if is_first_record and not fields:
            yield "line 1", header
    unit, reader = "row" if settings.traits.is_columnar else "line", _reader(settings)
    for block in read_blocks(path.name, path, reader):
        yield from ((f"{unit} {place}", record) for place, record in reader.records(block))


def _reader(settings: Source) -> Reader:
    return reader_class(settings.format)(Reading(settings, Path(tempfile.gettempdir())))


def _with_header(path: Path, settings: Source, fields: Sequence[str]) -> tuple[Source, list[str]]:
    """A table's header, after the settings that find it: the first row with one of `fields`, or else the very first."""
    for field in fields:
        with suppress(UserError):
            naming = settings.model_copy(update={"text_field": field})
            return naming, _header(path, _reader(naming))
    return settings, _header(path, _reader(settings))


def _header(path: Path, reader: Reader) -> list[str]:
    def without_records(member: Member) -> Iterator[Block]:
        yield Block(member.name, member.rank, reader.open(member)[0], b"")

    return next((block.layout["header"] for block in Unpacker(path.name, path, reader.reading, without_records)), [])


def _records_within(value: Any) -> list[tuple[str, Any]]:
    """The records of a file that is one value: a list's items, or those of its list `data` and the like."""
    if isinstance(value, list):
        return [(f"record {number}", item) for number, item in enumerate(value, 1)]
    lists = (key for key in _LISTS if isinstance(value, dict) and isinstance(value.get(key), list))
    if (key := next(lists, None)) is None:
        return []
    return [*_records_within(value.pop(key)), (f"the fields beside `{key}`", value)]
