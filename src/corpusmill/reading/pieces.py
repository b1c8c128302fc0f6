"""What `plan` tells `extract`: the files, ranges or chunk that a part is made of."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import msgspec

from corpusmill.base.integrity import open_checked
from corpusmill.config import Source
from corpusmill.download.receipt import check_download, downloaded_files
from corpusmill.engine import upgrade
from corpusmill.engine.job import Job
from corpusmill.engine.paths import Paths
from corpusmill.errors import UserError
from corpusmill.reading.context import Block
from corpusmill.reading.facts import PlannedFile
from corpusmill.reading.files import Range, read_blocks
from corpusmill.reading.finding import root_of
from corpusmill.reading.formats.base import Reader
from corpusmill.reading.source_files import InputFile
from corpusmill.reading.splitting import read_chunk


@dataclass(slots=True)
class Piece:
    name: str
    #: The hash of the file, or of the chunk.
    content: str
    meta: dict[str, Any]
    range: Range | None = None
    chunk: str = ""
    #: As in `InputFile`. Paths are found again from the config, so that a project can move.
    origin: tuple[int, str] | None = None
    #: A local file's size and time of modification when it was hashed.
    status: tuple[int, int] = (0, 0)

    def identity(self) -> list[Any]:
        return [self.name, self.content, self.meta, self.range and self.range[:2]]


def write_pieces(path: Path, pieces: Sequence[Piece]) -> None:
    # Unlike orjson, `json` takes file names that are not UTF-8.
    with path.open("w") as file:
        for piece in pieces:
            print(json.dumps({name: getattr(piece, name) for name in Piece.__slots__}), file=file)


def read_pieces(path: Path) -> Iterator[Piece]:
    with open_checked(path) as lines:
        yield from (Piece(**json.loads(line)) for line in lines)


def write_planned(path: Path, files: Iterable[InputFile]) -> None:
    with path.open("wb") as out:
        out.writelines(msgspec.json.encode(PlannedFile(it.name, it.size, it.sha256)) + b"\n" for it in files)


def planned_files(plan: Job) -> Iterator[PlannedFile]:
    """All that a finished plan is made of, in reading order."""
    if listed := upgrade.files_in_plan(plan.ledger):
        yield from msgspec.convert(listed, list[PlannedFile])
        return
    with open_checked(plan.file("files")) as lines:
        yield from map(msgspec.json.Decoder(PlannedFile).decode, lines)


def pieces_of(paths: Paths, source: str, part: str, settings: Source) -> Iterator[tuple[Piece, Path]]:
    """Each with its chunk or its file."""
    roots = cache(root_of)
    downloads = downloaded_files(paths, source) if settings.is_remote else []
    by_hash = {file.sha256: file.path for file in downloads}
    del downloads
    for piece in read_pieces(paths.file("plan", "pieces", source=source, part=part)):
        if piece.chunk:
            yield piece, paths.file("split", "chunk", source=source, chunk=piece.chunk)
        elif piece.origin:
            entry, below = piece.origin
            yield piece, roots(settings.paths[entry])[0] / below
        else:
            yield piece, by_hash[piece.content]


def blocks_of(piece: Piece, path: Path, reader: Reader) -> Iterator[Block]:
    if piece.chunk:
        yield from read_chunk(path)
        return
    _check_unchanged(piece, path)
    if not piece.origin and not piece.range:  # A range is checked as it is read.
        check_download(path, piece.content)
    yield from read_blocks(piece.name, path, reader, piece.range and Range(*piece.range))
    _check_unchanged(piece, path)


def _check_unchanged(piece: Piece, path: Path) -> None:
    """Raise if the file has changed. The part is named after the content that `plan` saw."""
    try:
        status = path.stat()
        same = not piece.origin or (status.st_size, status.st_mtime_ns) == tuple(piece.status)
    except FileNotFoundError:
        same = False
    if not same:
        raise UserError(f"{path} changed or went missing during the run. Run again once nothing writes to it.")
