"""Finding and reading the evaluation files that `dedup.decontaminate` names."""

import glob
import gzip
import json
import os
from collections.abc import Iterator
from pathlib import Path

from corpusmill.base.errors import UserError
from corpusmill.jobs.project import Project


def evaluation_files(project: Project) -> dict[str, Path]:
    """By name, which is the path from the folder that holds them all."""
    return project.remember("evaluation files", lambda: _find(project.config.dedup.decontaminate))


def _find(patterns: list[str]) -> dict[str, Path]:
    files: set[Path] = set()
    for pattern in patterns:
        path = Path(pattern).expanduser()
        matched = [str(path)] if path.exists() else glob.glob(str(path), recursive=True)  # noqa: PTH207
        # Unlike `Path.rglob`, this leaves out hidden files.
        matched += [name for folder in matched for name in glob.glob(f"{glob.escape(folder)}/**", recursive=True)]  # noqa: PTH207
        found = {Path(os.path.abspath(name)) for name in matched if Path(name).is_file()}  # noqa: PTH100
        if not found:
            raise UserError(
                f"dedup.decontaminate: {pattern!r} matches no file. Relative paths start at {Path.cwd()}. "
                "Correct the path or remove it."
            )
        files |= found
    root = os.path.commonpath([file.parent for file in files]) if files else ""
    return {file.relative_to(root).as_posix(): file for file in sorted(files)}


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)


def _records(path: Path) -> Iterator[object]:
    import pyarrow.parquet as pq

    from corpusmill.text.encoding import decode

    name = path.name.lower()
    if name.endswith(".parquet"):
        with pq.ParquetFile(path) as file:
            for batch in file.iter_batches(1000):
                yield from batch.to_pylist()
        return
    data = gzip.decompress(path.read_bytes()) if name.endswith(".gz") else path.read_bytes()
    text = decode(data, None)
    if "\0" in text:
        raise ValueError("it is not text")
    if not name.removesuffix(".gz").endswith((".json", ".jsonl", ".ndjson")):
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
    except (ValueError, OSError, EOFError) as error:
        raise UserError(
            f"The evaluation file {path} cannot be read: {error}. Give `dedup.decontaminate` Parquet files, or JSON, "
            "JSONL, CSV or text files, plain or gzipped."
        ) from error
