"""Removing what an earlier config left, and nothing else."""

from contextlib import suppress
from pathlib import Path

from corpusmill.base.errors import UserError
from corpusmill.base.hashes import sha256_of
from corpusmill.base.paths import JobId, Paths
from corpusmill.jobs.history import jobs_under
from corpusmill.jobs.ledger import FileRecord, Ledger
from corpusmill.jobs.project import Project
from corpusmill.stages import all_stages

#: Stands for the job in the record of files that only a manifest named.
_ADOPTED = "manifest"


def refuse_foreign_manifest(paths: Paths) -> None:
    """Anyone can make a SHA256SUMS. Another's must not be replaced, nor read as a list of the run's files."""
    with suppress(FileNotFoundError):
        if not _wrote_manifest(paths):
            raise UserError(
                f"{paths.manifest} was not written by corpusmill, and the run would replace it. Move it away, or set "
                "`output_dir` to another folder."
            )


def _wrote_manifest(paths: Paths) -> bool:
    digest = sha256_of(paths.manifest)
    # The card quotes the manifest's checksum, and outlives `work/`.
    if paths.card.is_file() and digest.encode() in paths.card.read_bytes():
        return True
    for ledger in filter(None, map(Ledger.read_intact, paths.retired.glob("*.json"))):
        if any(file.sha256 == digest for file in ledger.files.values()):
            return True
    return paths.ledger(JobId("verify")).exists()


def adopt_orphans(paths: Paths) -> None:
    """After `work/` was deleted, only the manifest still knows which deliverables `prune` may have to remove."""
    if not paths.manifest.exists() or paths.ledger(JobId("verify")).exists():
        return
    adopted = Ledger(_ADOPTED)
    for line in paths.manifest.read_text(encoding="utf-8").splitlines():
        digest, _, name = line.partition("  ")
        if (file := paths.deliverable(name)).is_file():
            adopted.files[name] = FileRecord(file.stat().st_size, digest)
    adopted.write(paths.retired / f"{_ADOPTED}-{sha256_of(paths.manifest)}.json")
    paths.manifest.unlink()
    paths.report.unlink(missing_ok=True)


def prune(project: Project, live: dict[JobId, Ledger]) -> list[str]:
    """Remove what only superseded jobs wrote. Downloads stay, and so does any file that no ledger names."""
    paths = project.paths
    owned = {paths.root / name for ledger in live.values() for name in ledger.files}
    superseded = [job for job in jobs_under(paths.ledgers) if job not in live]
    for job in superseded:
        if (stage := all_stages().get(job.stage)) and (listing := stage.listing(project, job)):
            _remove(listing, paths.root)
    removed = []
    for record in [*map(paths.ledger, superseded), *paths.retired.glob("*.json")]:
        ledger = Ledger.read_intact(record) or Ledger("")
        for name, written in ledger.files.items():
            file = paths.root / name
            if file in owned or not file.is_file() or file.is_relative_to(paths.work("download")):
                continue
            # A file that only a manifest named may have been replaced since.
            if ledger.job != _ADOPTED or sha256_of(file) == written.sha256:
                _remove(file, paths.root)
                removed.append(name)
        record.unlink()
    return removed


def _remove(file: Path, root: Path) -> None:
    """With the folders that this leaves empty."""
    file.unlink(missing_ok=True)
    with suppress(OSError):
        for folder in file.relative_to(root).parents[:-1]:
            (root / folder).rmdir()
