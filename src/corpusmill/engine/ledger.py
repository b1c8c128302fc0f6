"""A job's record of what it read, kept, dropped and wrote."""

from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar, cast

import msgspec

from corpusmill.base.facts import Facts, as_json
from corpusmill.base.hashes import sha256_and_xxh3_of, sha256_of, xxh3_of
from corpusmill.base.integrity import DamagedFile, has_seal, read_sealed, sums_bytes, sums_file, write_sealed
from corpusmill.engine import upgrade
from corpusmill.engine.accounts import Account
from corpusmill.engine.paths import is_work_file
from corpusmill.errors import UserError

_START_BYTES = 16

F = TypeVar("F", bound=Facts)


class FileRecord(Facts):
    size: int
    #: Of a deliverable.
    sha256: str = ""
    #: Its first bytes, in hex. They tell a file that was cut or edited from another's of the same name.
    start: str = ""
    #: Its XXH3, taken in the same pass. The run's own checks go by this, since it is ten times as fast.
    quick: str = ""
    #: Of a work file.
    xxh3: str = ""
    #: True for a symbolic link to another deliverable, which the other fields describe.
    is_link: bool = False

    @property
    def disk_bytes(self) -> int:
        return 0 if self.is_link else self.size

    def is_link_at(self, path: Path) -> bool:
        """Whether the recorded link is there, dead or not. A copy of the folder may have the file in its place."""
        return self.is_link and path.is_symlink()

    @classmethod
    def of_deliverable(cls, path: Path, sha256: str = "") -> "FileRecord":
        """A file's record. Given its `sha256`, the file is not read through."""
        sha256, quick = (sha256, "") if sha256 else sha256_and_xxh3_of(path)
        return cls(path.stat().st_size, sha256, _start_of(path).hex(), quick)

    def has_its_size(self, path: Path) -> bool:
        if self.xxh3 and sums_file(path).stat().st_size != sums_bytes(self.size):
            return False
        return path.stat().st_size == self.size

    def began(self, path: Path) -> bool:
        """Whether the file starts as it did, or with the zeros that a power cut leaves."""
        return self._is_start(found := _start_of(path)) or not found.strip(b"\0")

    def resembles(self, path: Path) -> bool:
        return path.stat().st_size == self.size and self._is_start(_start_of(path))

    def _is_start(self, found: bytes) -> bool:
        """Whether these are the file's first bytes, but for one or two."""
        same = [ours == theirs for ours, theirs in zip(bytes.fromhex(self.start), found, strict=False)]
        return same.count(False) <= len(same) // 8

    def describes(self, path: Path) -> bool:
        """Reads all of the file. Without a checksum, only its size tells."""
        if path.stat().st_size != self.size:
            return False
        if xxh3 := self.quick or self.xxh3:
            return xxh3_of(path) == xxh3
        return not self.sha256 or sha256_of(path) == self.sha256


def _start_of(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(_START_BYTES)


class Recipe(msgspec.Struct):
    """All that shapes a job's files, beside the jobs that it needs."""

    revision: int = 0
    libraries: dict[str, str | None] = {}
    #: Its own settings, as JSON values.
    values: Any = None


class Usage(msgspec.Struct):
    threads: int = 1
    requested_mb: int = 0
    requested_minutes: int = 0
    seconds: float = 0
    cpu_seconds: float = 0
    peak_mb: int = 0
    finished: float = 0


class _Versioned(msgspec.Struct):
    version: int


class Ledger(msgspec.Struct, dict=True):
    job: str
    #: Hash of `settings`.
    key: str = ""
    #: Hash of the key, the stamps of `needs` and the files' checksums.
    stamp: str = ""
    settings: Recipe = msgspec.field(default_factory=Recipe)
    needs: dict[str, str] = {}
    #: The jobs that did a share of its work. It stays current without them.
    helpers: list[str] = []
    #: By path under `output_dir`.
    files: dict[str, FileRecord] = {}
    #: By source name up to `layout`, by split or shard name after it.
    accounts: dict[str, Account] = {}
    #: Use `facts` and `record`.
    stored_facts: dict[str, Any] = msgspec.field(default_factory=dict, name="notes")
    warnings: list[str] = []
    usage: Usage = msgspec.field(default_factory=Usage)
    version: int = upgrade.FORMAT_VERSION

    def account(self, name: str) -> Account:
        return self.accounts.setdefault(name, Account())

    @property
    def disk_bytes(self) -> int:
        return sum(record.disk_bytes for record in self.files.values())

    def is_whole(self, root: Path) -> bool:
        """Whether the job's files are all there, at their recorded sizes."""
        try:
            return all(record.has_its_size(root / name) for name, record in self.files.items())
        except OSError:
            return False

    def record(self, facts: Facts) -> None:
        self.stored_facts = as_json(facts)
        self._typed_facts.clear()

    def facts(self, kind: type[F]) -> F:
        """What the job recorded, as that type or as one of its bases."""
        if kind not in self._typed_facts:
            self._typed_facts[kind] = msgspec.convert(self.stored_facts, kind, str_keys=True)
        return cast(F, self._typed_facts[kind])

    @cached_property
    def _typed_facts(self) -> dict[type, Facts]:
        return {}

    def write(self, path: Path) -> None:
        write_sealed(path, msgspec.json.format(msgspec.json.encode(self)))

    @classmethod
    def read(cls, path: Path) -> "Ledger":
        data = read_sealed(path)
        try:
            if (version := msgspec.json.decode(data, type=_Versioned).version) > upgrade.FORMAT_VERSION:
                raise UserError(
                    f"{path} has format {version}, from a newer corpusmill than this one. Upgrade corpusmill, or set "
                    "`output_dir` to another folder."
                )
            if upgrade.needs_seal(version) and not has_seal(data):
                raise DamagedFile(path)
            ledger = msgspec.json.decode(data, type=cls)
        except (msgspec.DecodeError, UnicodeError):
            raise DamagedFile(path, "it is no ledger") from None
        upgrade.convert(ledger)
        return ledger

    @classmethod
    def read_intact(cls, path: Path) -> "Ledger | None":
        """The ledger, or `None` if it is missing or damaged."""
        try:
            return cls.read(path)
        except (FileNotFoundError, DamagedFile):
            return None


def checksums(ledgers: Iterable[Ledger]) -> dict[str, str]:
    """The recorded SHA-256 of every deliverable, by its path under `output_dir`."""
    files = {name: entry for ledger in ledgers for name, entry in ledger.files.items() if not is_work_file(name)}
    return {name: files[name].sha256 for name in sorted(files)}
