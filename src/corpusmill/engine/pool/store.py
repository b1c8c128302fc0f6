"""A pool on disk. An entry holds one job's files and ledger, is named by all that shaped them, and never changes.

An output folder has its own copy of the ledger, and links in place of the files. So no run writes where another reads.
"""

import filecmp
import os
import shutil
from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from corpusmill.base.hashes import fingerprint
from corpusmill.base.integrity import sums_file
from corpusmill.base.locks import locked

LEDGER, MEMO = "ledger.json", "memo"


@dataclass(frozen=True)
class Pool:
    root: Path
    #: The output folder on whose behalf it is used.
    user: Path

    @cached_property
    def is_writable(self) -> bool:
        """Its permissions count for root too."""
        if not self.root.exists():
            return True
        return os.access(self.root, os.W_OK) and bool(self.root.stat().st_mode & 0o222)

    @cached_property
    def user_name(self) -> str:
        return fingerprint(os.fsencode(self.user).hex())

    def entries(self, stage: str, *source: str) -> Path:
        return self.root.joinpath(stage, *source)

    def stage_of(self, entry: Path) -> str:
        return entry.relative_to(self.root).parts[0]

    def cache(self, source: str) -> Path:
        return self.root / "cache" / source

    @property
    def users(self) -> Path:
        return self.root / "users"

    def turn(self, place: Path) -> AbstractContextManager[object]:
        """The lock for the long work on an entry or a cache, which a second run then finds done."""
        return locked(place.with_name(f".{place.name}.lock")) if self.is_writable else nullcontext()

    def steady(self) -> AbstractContextManager[object]:
        """The lock for a moment in which no entry comes or goes."""
        return locked(self.root / ".pool.lock") if self.is_writable else nullcontext()

    def prepare(self, entry: Path, copied: dict[str, Path], moved: dict[str, Path]) -> Path:
        """Put files into a new folder that is to become the entry. Those to be moved stay until links replace them."""
        staged = entry.with_name(f".{entry.name}.{self.user_name}")
        shutil.rmtree(staged, ignore_errors=True)
        staged.mkdir(parents=True)
        for name, file in copied.items():
            shutil.copyfile(file, staged / name)
        for name, file in moved.items():
            _link_or_copy(file, staged / name)
        return staged

    def entries_of_stage(self, stage: str) -> Iterator[Path]:
        """The entries of a stage whose jobs each have a source."""
        return self.entries(stage).glob("*/[!.]*")

    def discard_unfinished(self, stage: str) -> None:
        """Remove what `prepare` has left of runs that were killed. A live one holds its entry's lock."""
        for staged in filter(Path.is_dir, self.entries(stage).glob("*/.*.*")):
            with suppress(TimeoutError), locked(staged.with_suffix(".lock"), wait=False) as has_locks:
                if has_locks or staged.suffix == f".{self.user_name}":
                    shutil.rmtree(staged, ignore_errors=True)


def _link_or_copy(file: Path, target: Path) -> None:
    try:
        target.hardlink_to(file.resolve())
    except OSError:
        shutil.copyfile(file, target)


def with_sums(files: list[Path]) -> list[Path]:
    return [*files, *map(sums_file, files)]


def holds_the_same(entry: Path, files: list[Path]) -> bool:
    return all((entry / file.name).is_file() and filecmp.cmp(file, entry / file.name, shallow=False) for file in files)


def points_to(link: Path, target: Path) -> bool:
    return link.is_symlink() and link.readlink() == target


def put_link(link: Path, target: Path) -> None:
    """Make a link in place of whatever file is there."""
    link.parent.mkdir(parents=True, exist_ok=True)
    partial = link.with_name(f".{link.name}.link")
    partial.unlink(missing_ok=True)
    partial.symlink_to(target)
    partial.replace(link)


def discard(entry: Path) -> None:
    """Remove an entry. The ledger goes first, so that what is left passes for no entry."""
    (entry / LEDGER).unlink(missing_ok=True)
    shutil.rmtree(entry, ignore_errors=True)
