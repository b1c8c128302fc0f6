"""A job of the corpus under `corpus_dir`: it takes its result from the pool, or leaves it there."""

import shutil
from collections.abc import Mapping
from contextlib import AbstractContextManager
from pathlib import Path

from corpusmill.base.hashes import fingerprint
from corpusmill.base.integrity import CheckedFile, DamagedFile, sums_bytes, sums_file
from corpusmill.engine import upgrade
from corpusmill.engine.files import Kind
from corpusmill.engine.job import Job
from corpusmill.engine.keys import is_outdated
from corpusmill.engine.ledger import Ledger
from corpusmill.engine.listings import update_listing
from corpusmill.engine.pool.caches import share_cache
from corpusmill.engine.pool.store import LEDGER, MEMO, Pool, discard, holds_the_same, points_to, put_link, with_sums
from corpusmill.engine.pool.users import register
from corpusmill.engine.project import Project
from corpusmill.engine.records import retire, withdraw_reports


def pool_of(project: Project) -> Pool | None:
    if not (folder := project.config.corpus_dir):
        return None
    return project.remember("pool", lambda: Pool(Path(folder).expanduser().resolve(), project.paths.root.resolve()))


def _memo_of(job: Job) -> Path | None:
    name = job.stage.file_of_kind(Kind.MEMO)
    return job.file(name) if name else None


def _shelf(pool: Pool, job: Job) -> Path:
    """The folder of the entries of the job's stage, for its source or whatever its first wildcard is."""
    return pool.entries(job.stage.name, *job.id.names[:1])


def borrow_memo(pool: Pool, job: Job) -> None:
    """Give a folder that has no memo the pool's latest, so that its job comes to the results that the pool has."""
    own = _memo_of(job)
    if own and not own.exists() and (memos := list(_shelf(pool, job).glob(f"[!.]*/{MEMO}"))):
        own.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(max(memos, key=lambda memo: memo.stat().st_mtime), own)


def results_in(pool: Pool, job: Job) -> list[tuple[Path, Ledger]]:
    """The pool's entries of the job's stage for the job's source, under any settings, the latest first."""
    files = _shelf(pool, job).glob(f"[!.]*/{LEDGER}")
    found = [(file.parent, ledger) for file in files if (ledger := Ledger.read_intact(file))]
    return sorted(found, key=lambda result: -result[1].usage.finished)


class PoolEntry:
    """The place in the pool of a job with this key, which read from jobs with these stamps."""

    def __init__(self, pool: Pool, job: Job, key: str, needs: Mapping[str, str | None]) -> None:
        self._pool, self._job, self._paths, self._key, self._needs = pool, job, job.paths, key, needs
        name = fingerprint([upgrade.POOL_FORMAT, str(job), key, needs, job.stage.work_files.pool_key(job)])
        self.folder = self._apart_from_outdated(_shelf(pool, job) / name)
        #: A folder amends the files of a job with a memo when its inputs are touched, so it gets copies of those.
        self._memo = _memo_of(job)
        self._cache = pool.cache(*job.id.names) if job.stage.file_of_kind(Kind.CACHE) else None

    def _apart_from_outdated(self, folder: Path) -> Path:
        """The entry's folder. An earlier release's result of the same name stays, for the folders that link to it."""
        apart, there = folder.with_name(f"{folder.name}-{upgrade.FORMAT_VERSION}"), Ledger.read_intact(folder / LEDGER)
        return apart if apart.exists() or (there and is_outdated(self._job.stage, there)) else folder

    def turn(self) -> AbstractContextManager[object]:
        return self._pool.turn(self._cache or self.folder)

    def _outputs(self, ledger: Ledger) -> list[Path]:
        """The job's files, without those that lie in the cache."""
        return [self._paths.root / name for name, record in ledger.files.items() if record.xxh3]

    def offer(self) -> Ledger | None:
        """The entry's ledger, if all its files have their sizes."""
        ledger = Ledger.read_intact(self.folder / LEDGER)
        if ledger is None or is_outdated(self._job.stage, ledger):
            return None
        sizes: dict[Path, int] = {}
        for name, record in ledger.files.items():
            if record.xxh3:
                file = self.folder / Path(name).name
                sizes |= {file: record.size, sums_file(file): sums_bytes(record.size)}
            elif self._cache:
                sizes[self._cache / "files" / Path(name).name] = record.size
        return ledger if all(file.is_file() and file.stat().st_size == size for file, size in sizes.items()) else None

    def take(self, ledger: Ledger) -> bool:
        """Make an offer the folder's own. False if `tidy` has freed it since."""
        own = self._job.last_ledger
        with self._pool.steady():
            if not (self.folder / LEDGER).exists():
                return False
            if own is None or own.stamp != ledger.stamp:
                withdraw_reports(self._paths, self._job.id)
            retire(self._paths, self._job.id)
            self._link(ledger)
        self._share_cache()
        if self._memo:
            self._copy(ledger, self._memo)
        update_listing(self._job, ledger)
        ledger.write(self._paths.ledger(self._job.id))
        return True

    def _share_cache(self) -> None:
        if self._cache:
            share_cache(self._pool, self._job)

    def _link(self, ledger: Ledger) -> None:
        register(self._pool)
        for file in [] if self._memo else with_sums(self._outputs(ledger)):
            put_link(file, self.folder / file.name)

    def _copy(self, ledger: Ledger, memo: Path) -> None:
        copies = {file: self.folder / file.name for file in with_sums(self._outputs(ledger))}
        for own, shared in (copies | {memo: self.folder / MEMO}).items():
            if shared.exists():
                own.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(shared, own)

    def take_in_place_of_running(self) -> Ledger | None:
        """The result for a job that has started, if another run has made it since. The job may be replacing damage."""
        if not self._is_forced() and (ledger := self.offer()) and self._reads_back(ledger) and self.take(ledger):
            return ledger
        self._share_cache()
        borrow_memo(self._pool, self._job)
        return None

    def _is_forced(self) -> bool:
        """Whether the folder has this result, of which Snakemake removes only the rule's outputs."""
        own = self._job.last_ledger
        if own is None or (own.key, own.needs) != (self._key, self._needs) or is_outdated(self._job.stage, own):
            return False
        return bool(self._cache) or any(sums_file(file).exists() for file in self._outputs(own))

    def _reads_back(self, ledger: Ledger) -> bool:
        try:
            for file in self._outputs(ledger):
                with CheckedFile(self.folder / file.name) as reader:
                    while reader.read_buffer(1 << 20):
                        pass
        except (DamagedFile, FileNotFoundError):
            return False
        return True

    def is_given(self, ledger: Ledger) -> bool:
        """Whether `give` has nothing left to do."""
        if not self._pool.is_writable:
            return True
        theirs = self.offer()
        if theirs is None or theirs.stamp != ledger.stamp or self._memo:
            return theirs is not None
        return all(points_to(file, self.folder / file.name) for file in self._outputs(ledger))

    def give(self, ledger: Ledger) -> bool:
        """Move the folder's finished files to the pool. False if that has other bytes, on which others rely."""
        if not self._pool.is_writable:
            return True
        if (theirs := self.offer()) and theirs.stamp != ledger.stamp:
            return False
        self._share_cache()
        files = with_sums(self._outputs(ledger))
        if theirs and holds_the_same(self.folder, files):
            with self._pool.steady():
                if (self.folder / LEDGER).exists():
                    self._link(ledger)
                    return True
        records = {LEDGER: self._paths.ledger(self._job.id)}
        if self._memo and self._memo.exists():
            records[MEMO] = self._memo
        named = {file.name: file for file in files}
        copied, moved = (records | named, {}) if self._memo else (records, named)
        staged = self._pool.prepare(self.folder, copied, moved)
        with self._pool.steady():
            discard(self.folder)
            staged.rename(self.folder)
            self._link(ledger)
        return True
