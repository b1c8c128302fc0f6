"""A job of the corpus under `corpus_dir`: it takes its result from the pool, or leaves it there."""

import shutil
from collections.abc import Mapping
from contextlib import AbstractContextManager
from pathlib import Path

from corpusmill.base.hashes import fingerprint
from corpusmill.base.integrity import CheckedFile, DamagedFile, sums_bytes, sums_file
from corpusmill.base.paths import CORPUS_STAGES, JobId
from corpusmill.jobs.history import retire, withdraw_reports
from corpusmill.jobs.ledger import FORMAT_VERSION, Ledger
from corpusmill.jobs.project import Project
from corpusmill.jobs.stage import Stage
from corpusmill.pool.downloads import share_cache
from corpusmill.pool.store import LEDGER, MEMO, Pool, discard, holds_the_same, points_to, put_link, with_sums
from corpusmill.pool.users import register


def pool_of(project: Project) -> Pool | None:
    if not (folder := project.config.corpus_dir):
        return None
    return project.remember("pool", lambda: Pool(Path(folder).expanduser().resolve(), project.paths.root.resolve()))


def is_pooled(stage: Stage) -> bool:
    return stage.name in CORPUS_STAGES and not stage.is_helper


def borrow_memo(pool: Pool, project: Project, source: str) -> None:
    """With the latest memo of a source, a new plan hashes only new files, and cuts the parts that the pool has."""
    own = project.paths.plan_memo(source)
    if not own.exists() and (memos := list(pool.entries("plan", source).glob(f"[!.]*/{MEMO}"))):
        own.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(max(memos, key=lambda memo: memo.stat().st_mtime), own)


def entries_of(pool: Pool, job: JobId) -> list[tuple[Path, Ledger]]:
    """The pool's results of the job's stage for the job's source, under any settings, the latest first."""
    files = pool.entries(job.stage, *job.names[:1]).glob(f"[!.]*/{LEDGER}")
    found = [(file.parent, ledger) for file in files if (ledger := Ledger.read_intact(file))]
    return sorted(found, key=lambda result: -result[1].usage.finished)


class Pooled:
    """The place in the pool of a job with this key, which read from jobs with these stamps."""

    def __init__(
        self, pool: Pool, project: Project, stage: Stage, job: JobId, key: str, needs: Mapping[str, str | None]
    ) -> None:
        self._pool, self._project, self._paths, self._stage, self._job = pool, project, project.paths, stage, job
        self._key, self._needs = key, needs
        name = fingerprint([FORMAT_VERSION, str(job), key, needs, stage.pool_key(project, job)])
        self.entry = pool.entries(stage.name, *job.names[:1]) / name
        #: A folder amends its plan when inputs are touched, so it needs files of its own.
        self._is_plan = job.stage == "plan"
        self._is_download = job.stage == "download"

    def turn(self) -> AbstractContextManager[object]:
        return self._pool.turn(self._pool.cache(*self._job.names) if self._is_download else self.entry)

    def _outputs(self, ledger: Ledger) -> list[Path]:
        """Downloads are none: they lie in the cache."""
        return [self._paths.root / name for name, record in ledger.files.items() if record.xxh3]

    def offer(self) -> Ledger | None:
        """The entry's ledger, if all its files have their sizes."""
        ledger = Ledger.read_intact(self.entry / LEDGER)
        if ledger is None or self._stage.is_outdated(self._project, ledger):
            return None
        sizes: dict[Path, int] = {}
        for name, record in ledger.files.items():
            if record.xxh3:
                file = self.entry / Path(name).name
                sizes |= {file: record.size, sums_file(file): sums_bytes(record.size)}
            else:
                sizes[self._pool.cache(*self._job.names) / "files" / Path(name).name] = record.size
        return ledger if all(file.is_file() and file.stat().st_size == size for file, size in sizes.items()) else None

    def take(self, ledger: Ledger) -> bool:
        """Make an offer the folder's own. False if `tidy` has freed it since."""
        own = Ledger.read_intact(self._paths.ledger(self._job))
        with self._pool.steady():
            if not (self.entry / LEDGER).exists():
                return False
            if own is None or own.stamp != ledger.stamp:
                withdraw_reports(self._paths, self._job)
            retire(self._paths, self._job)
            self._link(ledger)
        if self._is_download:
            share_cache(self._pool, self._paths, *self._job.names)
        if self._is_plan:
            self._copy_plan(ledger)
        if listing := self._stage.listing(self._project, self._job):
            listing.parent.mkdir(parents=True, exist_ok=True)
            listing.write_text(self._stage.listed(self._project, ledger), encoding="utf-8")
        ledger.write(self._paths.ledger(self._job))
        return True

    def _link(self, ledger: Ledger) -> None:
        register(self._pool)
        for file in [] if self._is_plan else with_sums(self._outputs(ledger)):
            put_link(file, self.entry / file.name)

    def _copy_plan(self, ledger: Ledger) -> None:
        copies = {file: self.entry / file.name for file in with_sums(self._outputs(ledger))}
        for own, shared in (copies | {self._paths.plan_memo(*self._job.names): self.entry / MEMO}).items():
            if shared.exists():
                own.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(shared, own)

    def take_in_place_of_running(self) -> Ledger | None:
        """For a job that has started: another run may have made it since, but it may also be here to replace damage."""
        if not self._is_forced() and (ledger := self.offer()) and self._reads_back(ledger) and self.take(ledger):
            return ledger
        if self._is_download:
            share_cache(self._pool, self._paths, *self._job.names)
        if self._is_plan:
            borrow_memo(self._pool, self._project, *self._job.names)
        return None

    def _is_forced(self) -> bool:
        """The folder has this result, of which Snakemake removes only the rule's output. A download always runs."""
        own = Ledger.read_intact(self._paths.ledger(self._job))
        if own is None or (own.key, own.needs) != (self._key, self._needs):
            return False
        return self._is_download or any(sums_file(file).exists() for file in self._outputs(own))

    def _reads_back(self, ledger: Ledger) -> bool:
        try:
            for file in self._outputs(ledger):
                with CheckedFile(self.entry / file.name) as checked:
                    while checked.read_buffer(1 << 20):
                        pass
        except (DamagedFile, FileNotFoundError):
            return False
        return True

    def is_given(self, ledger: Ledger) -> bool:
        """Whether `give` has nothing left to do."""
        if not self._pool.is_writable:
            return True
        theirs = self.offer()
        if theirs is None or theirs.stamp != ledger.stamp or self._is_plan:
            return theirs is not None
        return all(points_to(file, self.entry / file.name) for file in self._outputs(ledger))

    def give(self, ledger: Ledger) -> bool:
        """Move the folder's finished files to the pool. False if that has other bytes, on which others rely."""
        if not self._pool.is_writable:
            return True
        if (theirs := self.offer()) and theirs.stamp != ledger.stamp:
            return False
        if self._is_download:
            share_cache(self._pool, self._paths, *self._job.names)
        files = with_sums(self._outputs(ledger))
        if theirs and holds_the_same(self.entry, files):
            with self._pool.steady():
                if (self.entry / LEDGER).exists():
                    self._link(ledger)
                    return True

        records = {LEDGER: self._paths.ledger(self._job)}
        if self._is_plan and (memo := self._paths.plan_memo(*self._job.names)).exists():
            records[MEMO] = memo
        named = {file.name: file for file in files}
        copied, moved = (records | named, {}) if self._is_plan else (records, named)
        staged = self._pool.prepare(self.entry, copied, moved)
        with self._pool.steady():
            discard(self.entry)
            staged.rename(self.entry)
            self._link(ledger)
        return True
