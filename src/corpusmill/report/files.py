"""The deliverables as files: their checksums, and the removal of those that an earlier config left."""

from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from corpusmill.base.errors import UserError
from corpusmill.base.hashes import sha256_of
from corpusmill.base.paths import JobId, Paths
from corpusmill.jobs.history import stored_ledgers
from corpusmill.jobs.ledger import Ledger

#: It names the folder that it is in, so a copy of the results may differ there.
_NOT_PORTABLE = "data_args.json"


def checksums(ledgers: Iterable[Ledger]) -> dict[str, str]:
    """The recorded SHA-256 of every deliverable, by its path under `output_dir`."""
    files = {name: entry for ledger in ledgers for name, entry in ledger.files.items() if not name.startswith("work/")}
    return {name: files[name]["sha256"] for name in sorted(files)}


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
        listed = ", ".join(f"{root / name} ({fault})" for name, fault in faults.items())
        raise UserError(f"These files are not as their jobs wrote them: {listed}. Delete them and run again.")


def manifest(sums: dict[str, str]) -> str:
    """In the format of `sha256sum`."""
    return "".join(f"{digest}  {name}\n" for name, digest in sums.items() if not name.endswith(_NOT_PORTABLE))


def refuse_foreign_manifest(paths: Paths) -> None:
    """Anyone can make a SHA256SUMS. Another's must not be replaced, nor read as a list of the run's files."""
    if paths.manifest.exists() and not _wrote_manifest(paths):
        raise UserError(
            f"{paths.manifest} was not written by corpusmill, and the run would replace it. Move it away, or set "
            "`output_dir` to another folder."
        )


def _wrote_manifest(paths: Paths) -> bool:
    if paths.ledger(JobId("verify")).exists():
        return True
    digest = sha256_of(paths.manifest)
    card = paths.deliverable("report.md")
    # The card quotes the manifest's checksum, and outlives `work/`.
    if card.is_file() and digest.encode() in card.read_bytes():
        return True
    retired = filter(None, map(Ledger.read_intact, paths.retired.glob("*.json")))
    return any(ledger.files.get(paths.manifest.name, {}).get("sha256") == digest for ledger in retired)


def adopt_orphans(paths: Paths) -> None:
    """After `work/` was deleted, only the manifest still knows which deliverables `prune` may have to remove."""
    if paths.manifest.exists() and not paths.ledger(JobId("verify")).exists():
        lines = (line.partition("  ") for line in paths.manifest.read_text(encoding="utf-8").splitlines())
        files = {name: {"sha256": digest} for digest, _, name in lines}
        Ledger("verify", files=files).write(paths.retired / "manifest.json")
        paths.manifest.unlink()
        paths.report.unlink(missing_ok=True)


def prune(paths: Paths, live: dict[JobId, Ledger]) -> list[str]:
    """Remove what only superseded jobs wrote. Downloads stay, and so does any file that no ledger names."""
    owned = {name for ledger in live.values() for name in ledger.files}
    superseded = [paths.ledger(job) for job in stored_ledgers(paths) if job not in live]
    removed = []
    for record in [*superseded, *paths.retired.glob("*.json")]:
        ledger = Ledger.read_intact(record)
        for name, entry in ledger.files.items() if ledger else ():
            file = paths.root / name
            if name in owned or not file.is_file() or file.is_relative_to(paths.work("download")):
                continue
            # A file that only a manifest named may have been replaced since.
            if "size" in entry or entry.get("sha256") == sha256_of(file):
                file.unlink()
                removed.append(name)
                _remove_empty_folders(file.parent, paths.root)
        record.unlink()
    return removed


def _remove_empty_folders(folder: Path, root: Path) -> None:
    with suppress(OSError):
        while folder != root:
            folder.rmdir()
            folder = folder.parent
