"""At the start of a run: taking what is damaged out of use, so that it is made anew."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from corpusmill.base.integrity import remove_with_sums, sums_file
from corpusmill.engine.files import Kind
from corpusmill.engine.freshness import Freshness
from corpusmill.engine.ownership import Ownership
from corpusmill.engine.paths import is_work_file
from corpusmill.engine.project import Project


def repair(project: Project, freshness: Freshness, ownership: Ownership) -> Iterator[str]:
    """Take what is damaged out of use, and yield what to tell the user."""
    paths = project.paths
    altered = ownership.altered(freshness.reported)
    if folder := ownership.take_over(altered):
        freshness.require(job for job, it in freshness.ledgers.items() if not it.files.keys().isdisjoint(altered))
        yield f"Not as the records say, and so moved to {folder}: {_some(altered)}."
    damaged = [paths.ledger(job) for job in freshness.unreadable]
    for path in damaged:
        path.unlink()
    for job, ledger in freshness.ledgers.items():
        for name in filter(is_work_file, freshness.reported.intersection(ledger.files)):
            damaged.append(path := paths.root / name)
            if project.stages[job.stage].file_of_kind(Kind.CACHE):
                _doubt_download(path)
                path = project.job_named(job).file()
            remove_with_sums(path)
    if damaged:
        yield f"Damaged, and made anew where needed: {_some(damaged)}."


def _doubt_download(path: Path) -> None:
    """Touch it, so that the cache hashes it. It is fetched again only if it has to be: its link may be dead."""
    sums_file(path).unlink(missing_ok=True)
    if path.exists():
        os.utime(path)


def _some(names: Sequence[object], most: int = 5) -> str:
    more = f", and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(map(str, names[:most])) + more
