"""The record of a source's downloads: a JSON line for each file, fetched or not."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import orjson

from corpusmill.base.addresses import shown

if TYPE_CHECKING:
    from corpusmill.base.paths import Paths
    from corpusmill.download.cache import Payload
    from corpusmill.download.remote import Remote
    from corpusmill.jobs.project import Project


@dataclass(frozen=True, slots=True)
class Outcome:
    """A payload, or the reason why there is none."""

    remote: Remote
    payload: Payload | None = None
    reason: str = ""
    cached: bool = False

    def describe(self) -> dict[str, Any]:
        named = {"name": self.remote.name, "url": shown(self.remote.url)}
        if not self.payload:
            return named | {"reason": self.reason}
        return named | {"size": self.payload.size, "sha256": self.payload.sha256, "checked": self.payload.checked}


@dataclass(frozen=True)
class Downloaded:
    #: Unique in the source, and the same on every machine.
    name: str
    path: Path
    size: int
    sha256: str
    #: To be added to the `meta` of the file's documents.
    meta: dict[str, Any]


def receipt_path(paths: Paths, source: str) -> Path:
    return paths.work("download", source, "receipt.jsonl")


def write_receipt(path: Path, outcomes: Iterable[Outcome], paths: Paths) -> None:
    with path.open("wb") as file:
        for outcome in outcomes:
            row = {"status": "ok" if outcome.payload else "failed"} | outcome.describe()
            if outcome.payload:
                row |= {"path": outcome.payload.path.relative_to(paths.root).as_posix(), "meta": outcome.remote.meta}
            file.write(orjson.dumps(row, option=orjson.OPT_APPEND_NEWLINE))


def downloaded_files(project: Project, source: str) -> list[Downloaded]:
    """The files that the source's finished download job fetched, in the order in which they were listed."""
    with receipt_path(project.paths, source).open("rb") as file:
        return [
            Downloaded(row["name"], project.paths.root / row["path"], row["size"], row["sha256"], row["meta"])
            for row in map(orjson.loads, file)
            if row["status"] == "ok"
        ]
