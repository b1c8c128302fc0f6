"""The deliverables' checksums."""

from collections.abc import Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from corpusmill.base.hashes import sha256_of
from corpusmill.base.integrity import DamagedFiles
from corpusmill.base.paths import JobId, is_work_file
from corpusmill.jobs.ledger import Ledger
from corpusmill.jobs.project import Project
from corpusmill.stages import all_stages

#: A file of this name lists the folder that it is in, so a copy of the results may differ there.
_NOT_PORTABLE = "data_args.json"


def checksums(ledgers: Iterable[Ledger]) -> dict[str, str]:
    """The recorded SHA-256 of every deliverable, by its path under `output_dir`."""
    files = {name: entry for ledger in ledgers for name, entry in ledger.files.items() if not is_work_file(name)}
    return {name: files[name].sha256 for name in sorted(files)}


def mismatches(root: Path, sums: dict[str, str], threads: int = 1) -> dict[str, str]:
    """The files that are `missing` or `changed`."""

    def fault(name: str) -> str:
        if not (root / name).is_file():
            return "missing"
        return "" if sha256_of(root / name) == sums[name] else "changed"

    with ThreadPoolExecutor(threads) as pool:
        return {name: found for name, found in zip(sums, pool.map(fault, sums), strict=True) if found}


def check_files(root: Path, sums: dict[str, str], threads: int) -> None:
    if faults := mismatches(root, sums, threads):
        raise DamagedFiles({root / name: fault for name, fault in faults.items()})


def manifest(sums: dict[str, str]) -> str:
    """In the format of `sha256sum`."""
    return "".join(f"{digest}  {name}\n" for name, digest in sums.items() if not name.endswith(_NOT_PORTABLE))


def read_back(project: Project, ledgers: Mapping[JobId, Ledger], threads: int) -> None:
    """Raise unless these jobs' deliverables have their checksums, and hold what the ledgers say."""
    root = project.paths.root
    links = {name for it in ledgers.values() for name, file in it.files.items() if file.is_link_at(root / name)}
    check_files(root, {name: it for name, it in checksums(ledgers.values()).items() if name not in links}, threads)
    for job, ledger in ledgers.items():
        all_stages()[job.stage].verify(project, ledger)
