"""A source's payloads, partial files and pinned look-ups. Snakemake knows none of them, so it never deletes them."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import orjson

from corpusmill.base.hashes import fingerprint, sha256_of
from corpusmill.base.integrity import DamagedFile, read_sealed, sums_file, write_sealed
from corpusmill.download.remote import Remote
from corpusmill.errors import UserError


@dataclass(frozen=True, slots=True)
class Payload:
    path: Path
    size: int
    sha256: str
    #: What it was checked against: a checksum's algorithm, `length` or `nothing`.
    checked: str


class Entry:
    """The place of one remote file: its payload or partial file, and a note of what is known about either."""

    def __init__(self, folder: Path, remote: Remote) -> None:
        # The name comes from a server, so only a harmless tail of it is used, for people who look into the folder.
        stem, tail = fingerprint(remote.key), re.sub(r"[^A-Za-z0-9.-]+", "_", remote.name)[-80:]
        self.path = folder / "files" / f"{stem}-{tail}"
        self.partial = folder / "partial" / stem
        self._note_file = folder / "notes" / f"{stem}.json"
        self.note: dict[str, Any] = _read(self._note_file) or {}

    def payload(self) -> Payload | None:
        """The finished file, unless it is absent or was changed since."""
        if "sha256" not in self.note:
            return None
        path = self.path.with_name(self.note["file"])
        if not path.exists() or path.stat().st_size != self.note["size"]:
            return None
        if path.stat().st_mtime_ns != self.note["mtime_ns"] and sha256_of(path) != self.note["sha256"]:
            return None
        return Payload(path, self.note["size"], self.note["sha256"], self.note["checked"])

    @property
    def fetched_bytes(self) -> int:
        return self.partial.stat().st_size if self.partial.exists() else 0

    def begin(self, version: str | None, size: int | None) -> None:
        """Start from the first byte. The old bytes go first, so that they never stand under a new version."""
        self.partial.parent.mkdir(parents=True, exist_ok=True)
        self.partial.write_bytes(b"")
        self._update(version=version, expected_size=size)

    def discard(self) -> None:
        self.partial.unlink(missing_ok=True)

    def finish(self, sha256: str, checked: str) -> Payload:
        stat = self.partial.stat()
        self._update(file=self.path.name, size=stat.st_size, mtime_ns=stat.st_mtime_ns, sha256=sha256, checked=checked)
        self.path.parent.mkdir(exist_ok=True)
        sums_file(self.path).unlink(missing_ok=True)
        self.partial.replace(self.path)
        return Payload(self.path, stat.st_size, sha256, checked)

    def _update(self, **values: Any) -> None:
        self.note |= values
        write_sealed(self._note_file, orjson.dumps(self.note))


def pinned(path: Path, look_up: Callable[[], dict[str, Any]]) -> dict[str, Any]:
    """The JSON answer that `look_up` gave the first time, so that no rerun drifts to a newer dump or commit."""
    answer = _read(path)
    if answer is None and path.exists():
        raise UserError(f"{path} is damaged. It says which dump or commit was fetched. Delete it to look that up anew.")
    if answer is None:
        write_sealed(path, orjson.dumps(answer := look_up()))
    return answer


def _read(path: Path) -> dict[str, Any] | None:
    """A record, or `None` if it is missing or damaged."""
    try:
        record = orjson.loads(read_sealed(path))
    except (FileNotFoundError, DamagedFile, orjson.JSONDecodeError):
        return None
    return {name: value for name, value in record.items() if name != "checksum"}
