"""Finding and reading the evaluation files that `dedup.decontaminate` names."""

import json
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from corpusmill.base.errors import UserError
from corpusmill.base.readable import why_unreadable
from corpusmill.reading.archives import HEAD
from corpusmill.reading.finding import matching_files, names_one_file, root_of
from corpusmill.reading.streams import Damaged, codec_of, decompress, open_range
from corpusmill.text.encoding import decode

_JSON_NAME = re.compile(r"\.(json|jsonl|ndjson)(\.\w+)?$")


def evaluation_files(patterns: Iterable[str]) -> dict[str, Path]:
    """By name, which is the path from the folder that holds them all."""
    files = {file for pattern in patterns for file in _files_of(pattern)}
    root = os.path.commonpath([file.parent for file in files]) if files else ""
    return {file.relative_to(root).as_posix(): file for file in sorted(files)}


def _files_of(pattern: str) -> list[Path]:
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


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)


def _records(path: Path) -> Iterator[object]:
    import pyarrow.parquet as pq

    name = path.name.lower()
    if name.endswith(".parquet"):
        with pq.ParquetFile(path) as file:
            for batch in file.iter_batches(1000):
                yield from batch.to_pylist()
        return
    text = decode(_unpacked(path))
    if "\0" in text:
        raise ValueError("it is not text")
    if not _JSON_NAME.search(name):
        yield text
        return
    # One value after another, which reads a JSON file and JSON lines alike.
    decoder, place = json.JSONDecoder(strict=False), 0
    while place < len(text):
        if text[place].isspace():
            place += 1
        else:
            record, place = decoder.raw_decode(text, place)
            yield record


def evaluation_texts(path: Path) -> Iterator[str]:
    """Each record's strings as one text, so that an n-gram may run from a question into its answer."""
    try:
        for record in _records(path):
            yield "\n".join(_strings(record)).encode(errors="replace").decode()
    except (ValueError, OSError, Damaged) as error:
        problem = error.problem if isinstance(error, Damaged) else error
        raise UserError(
            f"The evaluation file {path} cannot be read: {problem}. Give `dedup.decontaminate` Parquet files, or JSON, "
            "JSONL, CSV or text files, plain or compressed."
        ) from error
