"""`corpusmill verify`: an output folder against its SHA256SUMS."""

import os
import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from corpusmill.base.hashes import sha256_of
from corpusmill.engine.ownership import local_deliverables
from corpusmill.errors import UserError
from corpusmill.pipeline import paths_in

_LINE = re.compile(r"([0-9a-fA-F]{64}) [ *](.+)")


@dataclass(frozen=True)
class Verdict:
    ok: bool
    files: int
    missing: list[str]
    changed: list[str]
    #: Other files in the folders of the deliverables. A trainer that reads a whole folder would pick them up.
    unlisted: list[str]

    def lines(self) -> list[str]:
        faults = {"missing": self.missing, "changed": self.changed, "not listed": self.unlisted}
        lines = [f"{fault}: {name}" for fault, names in faults.items() for name in names]
        if self.ok:
            return [*lines, f"All {self.files:,} files match SHA256SUMS."]
        return [
            *lines,
            f"{len(self.missing) + len(self.changed):,} of {self.files:,} files do not match SHA256SUMS. Copy them "
            "again, or delete them in the original folder and run again to rebuild them.",
        ]


def verify_folder(root: Path) -> Verdict:
    sums = _read_manifest(paths_in(root).manifest)
    faults = _mismatches(root, sums)
    folders = {PurePosixPath(name).parts[0] for name in sums}
    present = (file for folder in folders for file in (root / folder).rglob("*") if file.is_file())
    others = sorted({file.relative_to(root).as_posix() for file in present} - sums.keys())
    local = local_deliverables(paths_in(root))
    return Verdict(
        ok=not faults,
        files=len(sums),
        missing=[name for name, fault in faults.items() if fault == "missing"],
        changed=[name for name, fault in faults.items() if fault == "changed"],
        unlisted=[name for name in others if name not in local],
    )


def _read_manifest(path: Path) -> dict[str, str]:
    if not path.is_file():
        raise UserError(f"{path} is missing. A run writes it when it finishes; copy it along with the results.")
    sums = {}
    for number, line in enumerate(path.read_text(encoding="utf-8-sig", errors="replace").splitlines(), 1):
        if match := _LINE.fullmatch(line):
            sums[match[2]] = match[1].lower()
        elif line.strip():
            raise UserError(f"Line {number} of {path} is not a SHA-256 sum and a name. Copy the file again.")
    if not sums:
        raise UserError(f"{path} lists no files. Copy it again.")
    return sums


def _mismatches(root: Path, sums: dict[str, str]) -> dict[str, str]:
    """The files that are `missing` or `changed`."""

    def fault(name: str) -> str:
        if not (root / name).is_file():
            return "missing"
        return "" if sha256_of(root / name) == sums[name] else "changed"

    with ThreadPoolExecutor(min(8, os.cpu_count() or 1)) as pool:
        return {name: found for name, found in zip(sums, pool.map(fault, sums), strict=True) if found}
