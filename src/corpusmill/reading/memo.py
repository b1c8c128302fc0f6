"""What the last plan of a source found out about its files."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import msgspec
import orjson

from corpusmill.base.hashes import fingerprint
from corpusmill.base.integrity import DamagedFile, read_sealed, write_sealed
from corpusmill.config import Source
from corpusmill.reading.formats.header import is_tsv
from corpusmill.reading.source_files import InputFile, status_of


@dataclass
class Memo:
    """What the last plan knew of the files. It saves work and keeps bundles stable, and changes no document."""

    #: The settings under which `cuts` and `bundles` hold.
    key: str = ""
    #: SHA-256 by the hash of a file's `status_of` and its ctime.
    hashes: dict[str, str] = field(default_factory=dict)
    #: A file's shape, ranges and largest block, by its SHA-256.
    cuts: dict[str, Any] = field(default_factory=dict)
    #: The first and the last name in each bundle of whole files.
    bundles: list[list[str]] = field(default_factory=list)

    @classmethod
    def load(cls, path: Path) -> "Memo":
        try:
            return msgspec.json.decode(read_sealed(path), type=cls)
        except (OSError, ValueError, DamagedFile):
            return cls()

    def save(self, path: Path) -> None:
        write_sealed(path, orjson.dumps(self))

    def hash_of(self, file: InputFile, source: Source) -> str:
        """A file's hash. Empty unless the file is just as it was when it was hashed."""
        return self.hashes.get(fingerprint([status_of(file, source), file.ctime_ns]), "")

    def note_hash(self, file: InputFile, source: Source, sha256: str) -> None:
        self.hashes[fingerprint([status_of(file, source), file.ctime_ns])] = sha256

    def under(self, key: str) -> "Memo":
        """The memo without what does not hold under these settings."""
        return self if self.key == key else Memo(key, self.hashes)

    def knows(self, file: InputFile, source: Source) -> bool:
        return cut_key(file, self.hash_of(file, source)) in self.cuts

    def add(self, other: "Memo") -> None:
        self.hashes |= other.hashes
        self.cuts |= other.under(self.key).cuts


def cut_key(file: InputFile, sha256: str) -> str:
    """The name under which a file's cuts are kept. The ending decides how the rows of a table are read."""
    return sha256 + ".tsv" * is_tsv(file.name)
