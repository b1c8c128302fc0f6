"""Removing what an earlier config left, and nothing else."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from corpusmill.base.integrity import remove_with_sums
from corpusmill.engine.ledger import Ledger
from corpusmill.engine.listings import listing_of
from corpusmill.engine.paths import JobId, is_work_file
from corpusmill.engine.project import Project
from corpusmill.engine.records import jobs_under, retired_records


def prune(project: Project, live: dict[JobId, Ledger]) -> Iterator[str]:
    """Remove and name what only superseded jobs wrote. Downloads stay, and so does a file that was replaced since."""
    paths, caches = project.paths, project.paths.caches()
    owned = {name for ledger in live.values() for name in ledger.files}
    superseded = [job for job in jobs_under(paths.ledgers) if job not in live and job.stage in project.stages]
    for job in superseded:
        if listing := listing_of(project.job_named(job)):
            _remove(listing, paths.root)
    for record in [*map(paths.ledger, superseded), *retired_records(paths)]:
        ledger = Ledger.read_intact(record) or Ledger("")
        for name, written in ledger.files.items():
            file = paths.root / name
            if name in owned or any(map(file.is_relative_to, caches)):
                continue
            if written.is_link_at(file) or (file.is_file() and (is_work_file(name) or written.resembles(file))):
                _remove(file, paths.root)
                yield name
        record.unlink()


def _remove(file: Path, root: Path) -> None:
    """Remove a file, with the folders that this leaves empty."""
    remove_with_sums(file)
    with suppress(OSError):
        for folder in file.relative_to(root).parents[:-1]:
            (root / folder).rmdir()
