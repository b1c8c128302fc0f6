"""The output folders that use a pool. A folder uses the entries that it links to."""

import json
import os
import socket
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from corpusmill.engine.paths import Paths
from corpusmill.engine.pool.store import Pool
from corpusmill.engine.stage import Lifetime


class User(NamedTuple):
    folder: Path
    #: `None` where the folder cannot be looked into from here, so that it may use any.
    entries: set[Path] | None
    record: Path

    def __str__(self) -> str:
        if self.entries is None:
            return f"{self.folder} (it cannot be read from here; if it is gone, delete {self.record})"
        return str(self.folder)


def register(pool: Pool) -> None:
    record = pool.users / f"{pool.user_name}.json"
    if pool.is_writable and not record.exists():
        pool.users.mkdir(parents=True, exist_ok=True)
        partial = record.with_suffix(f".{os.getpid()}")
        partial.write_text(json.dumps({"folder": str(pool.user), "host": socket.gethostname()}) + "\n")
        partial.replace(record)


def other_users(pool: Pool, paths: Paths) -> list[User]:
    records = (record for record in sorted(pool.users.glob("*.json")) if record.stem != pool.user_name)
    users = (_user(pool, paths, record) for record in records)
    return sorted((user for user in users if user.entries != set()), key=lambda user: user.folder)


def _user(pool: Pool, paths: Paths, record: Path) -> User:
    folder = Path("an unknown folder")
    with suppress(OSError, ValueError, KeyError):
        written = json.loads(record.read_bytes())
        folder = Path(written["folder"])
        if folder.is_dir() or written["host"] == socket.gethostname():
            return User(folder, linked_entries(pool, paths.at(folder)), record)
    return User(folder, None, record)


def linked_pool(paths: Paths) -> Pool | None:
    """The pool that a folder's indexes lie in. A relative `corpus_dir` says that only in the run's own directory."""
    target = next(_targets(paths.home(paths.declared(paths.stages_of(Lifetime.CORPUS)[-1].name))), None)
    return Pool(target.parents[3], paths.root.resolve()) if target else None


def linked_entries(pool: Pool, paths: Paths) -> set[Path]:
    places = {paths.home(paths.declared(stage.name)) for stage in paths.stages_of(Lifetime.CORPUS)}
    places.difference_update(paths.caches())
    return {target.parent for place in places for target in _targets(place) if target.is_relative_to(pool.root)}


def _targets(folder: Path) -> Iterator[Path]:
    with suppress(FileNotFoundError):
        for path in folder.iterdir():
            if path.is_symlink():
                yield Path(os.path.realpath(path))
            elif path.is_dir():
                yield from _targets(path)
