"""One download cache for a source's name, whichever of its files a config asks for."""

import filecmp
import shutil
from itertools import product
from pathlib import Path

from corpusmill.engine.files import Kind
from corpusmill.engine.job import Job
from corpusmill.engine.paths import Paths
from corpusmill.engine.pool.store import Pool, points_to, put_link

_FINISHED = ("files", "notes", "pins")
_FOLDERS = (*_FINISHED, "partial")


def share_cache(pool: Pool, job: Job) -> None:
    """Give the job's cache all files of the pool's. New ones go to the pool, unless that is read-only."""
    own, shared = job.file(job.stage.file_of_kind(Kind.CACHE)), pool.cache(*job.id.names)
    if not pool.is_writable:
        for name in _FINISHED:
            _link_each(own / name, shared / name)
        if (own / "partial").is_symlink():
            (own / "partial").unlink()
        return

    for name in _FOLDERS:
        (shared / name).mkdir(parents=True, exist_ok=True)
        if not points_to(own / name, shared / name):
            _hand_over(own / name, shared / name, job.paths.set_aside / str(job) / name)
            put_link(own / name, shared / name)


def _link_each(own: Path, shared: Path) -> None:
    if own.is_symlink():
        own.unlink()
    for file in shared.iterdir() if shared.is_dir() else ():
        if not (own / file.name).exists():
            put_link(own / file.name, file)


def _hand_over(own: Path, shared: Path, aside: Path) -> None:
    """Move a folder's downloads to the pool. One that differs from the pool's is set aside: its URL may be dead."""
    for file in [file for file in own.iterdir() if file.is_file()] if own.is_dir() else ():
        target = shared / file.name
        if target.exists() and (target.samefile(file) or filecmp.cmp(file, target, shallow=False)):
            continue
        if target.exists():
            aside.mkdir(parents=True, exist_ok=True)
            target = aside / file.name
        partial = target.with_name(f".{target.name}.arriving")
        if own.is_symlink() or file.is_symlink():  # It is another pool's.
            shutil.copy2(file, partial)
        else:
            shutil.move(file, partial)
        partial.replace(target)
    if own.is_dir() and not own.is_symlink():
        shutil.rmtree(own)


def forget_lost_caches(paths: Paths) -> None:
    """Remove the links into a pool that has been moved or deleted."""
    for caches, name in product(paths.caches(), _FOLDERS):
        for link in caches.glob(f"*/{name}*"):
            if link.is_symlink() and not link.exists():
                link.unlink()
