"""A running job: its settings, its files and its ledger."""

import errno
import os
import shutil
import time
from collections.abc import Callable
from pathlib import Path
from typing import Self

import msgspec

from corpusmill.base.facts import Facts, as_json
from corpusmill.base.hashes import fingerprint
from corpusmill.base.integrity import DamagedFile, sums_file, write_sums
from corpusmill.base.messages import printable
from corpusmill.base.units import MB
from corpusmill.engine import upgrade
from corpusmill.engine.accounts import Account
from corpusmill.engine.job import Job
from corpusmill.engine.keys import key_of, recipe
from corpusmill.engine.ledger import FileRecord, Ledger, Usage
from corpusmill.engine.listings import listing_of, listing_text
from corpusmill.engine.paths import is_work_file
from corpusmill.engine.pool.entries import PoolEntry, pool_of
from corpusmill.engine.records import retire, withdraw_reports
from corpusmill.engine.stage import Lifetime
from corpusmill.engine.usage import enter_costs
from corpusmill.engine.work_files import free_spent


class RunningJob(Job):
    """What a script is given. As a context manager it publishes its files and then its ledger, unless it raises."""

    def __init__(self, job: Job, granted: Usage | None = None) -> None:
        super().__init__(job.project, job.stage, job.id.names)
        self.buffer_bytes = self.project.buffer_mb * MB
        #: An empty folder, removed when the job ends.
        self.scratch = self.paths.scratch(self.id)
        self._started = time.time()
        self._outputs: dict[Path, Path] = {}
        settings = recipe(job)
        made = (need for need in job.needs() if not upgrade.came_later(need.id) or need.last_ledger)
        needs = {str(need): need.ledger.stamp for need in made}
        self._ledger = Ledger(str(self.id), key_of(settings), settings=settings, needs=needs, usage=granted or Usage())

    @property
    def ledger(self) -> Ledger:
        """The one that it is writing."""
        return self._ledger

    def finished_helpers(self) -> list[Job]:
        """Those of its helpers that have finished in this run."""
        started = self.paths.marker.stat().st_mtime if self.paths.marker.exists() else 0
        intact = (helper for helper in self.stage.cost.helpers(self) if helper.last_ledger)
        helpers = [helper for helper in intact if self.paths.ledger(helper.id).stat().st_mtime >= started]
        self.ledger.helpers = list(map(str, helpers))
        return helpers

    @property
    def threads(self) -> int:
        return self.ledger.usage.threads

    def output(self, name: str = "", /, **fields: object) -> Path:
        """The temporary file to write for this entry of `writes`, or else for the first. The job must create it."""
        return self.in_place_of(self.file(name, **fields))

    def in_place_of(self, path: Path) -> Path:
        """The same for a path that follows from `writes`."""
        return self._outputs.setdefault(path, self.scratch / f"output-{len(self._outputs)}-{path.name}")

    def link(self, path: Path, maker: Ledger, name: str) -> None:
        """Make `path` a link to a deliverable of another job. It is relative, so the folder can be moved."""
        self.in_place_of(path).symlink_to(os.path.relpath(self.paths.root / name, path.parent))
        self.ledger.files[self.paths.name_of(path)] = msgspec.structs.replace(maker.files[name], is_link=True)

    def rely_on(self, path: Path, size: int) -> None:
        """Count a file that is already in place as the job's, so that the job runs again if it is lost or cut."""
        self.ledger.files[self.paths.name_of(path)] = FileRecord(size)

    def require_intact(self, maker: Ledger) -> None:
        for name, record in maker.files.items():
            if not record.describes(self.paths.root / name):
                raise DamagedFile(self.paths.root / name)

    def account(self, name: str) -> Account:
        return self.ledger.account(name)

    def record(self, facts: Facts) -> None:
        self.ledger.record(facts)

    def warn(self, *messages: str) -> None:
        """Tell the user in the log, the report and the run's closing summary."""
        for message in map(printable, messages):
            print(f"warning: {message}")
            self.ledger.warnings.append(message)

    def run(self, main: Callable[["RunningJob"], None]) -> None:
        """Run the script. Under `corpus_dir`, a job of the corpus takes its result from there, or leaves it there."""
        if not (pool := pool_of(self.project)) or self.stage.lifetime is not Lifetime.CORPUS:
            with self:
                main(self)
            free_spent(self)
            return
        entry = PoolEntry(pool, self, self.ledger.key, self.ledger.needs)
        with entry.turn():
            if taken := entry.take_in_place_of_running():
                self._ledger = taken
                print(f"taken from {entry.folder}")
                return
            with self:
                main(self)
            if not entry.give(self.ledger):
                print(f"{entry.folder} has other bytes for the same settings, so this result stays in the folder")

    def __enter__(self) -> Self:
        withdraw_reports(self.paths, self.id)
        for need in self.all_needs():
            if need.is_checked:
                self.require_intact(need.job.ledger)
        shutil.rmtree(self.scratch, ignore_errors=True)
        self.scratch.mkdir(parents=True)
        return self

    def __exit__(self, error: type[BaseException] | None, *_: object) -> None:
        try:
            if error is None:
                self._complete_ledger()
                self._publish()
        finally:
            shutil.rmtree(self.scratch, ignore_errors=True)

    def _complete_ledger(self) -> None:
        ledger = self.ledger
        for name, account in ledger.accounts.items():
            if not account.balances:
                raise RuntimeError(f"{self.id}: the account of {name} does not balance: {account}")
        for path, temporary in list(self._outputs.items()):
            if temporary.is_symlink():
                continue
            name, size = self.paths.name_of(path), temporary.stat().st_size
            if is_work_file(name):
                ledger.files[name] = FileRecord(size, xxh3=write_sums(temporary, self.in_place_of(sums_file(path))))
            else:
                ledger.files[name] = FileRecord.of_deliverable(temporary)
        ledger.stamp = fingerprint([ledger.key, ledger.needs, as_json(ledger.files)])
        enter_costs(ledger.usage, self._started)

    def _publish(self) -> None:
        if listing := listing_of(self):
            self.in_place_of(listing).write_text(listing_text(self, self.ledger), encoding="utf-8")
        # The ledger waits among the retired ones, so that a kill between two renames leaves no file unowned.
        waiting = self.paths.retired / f"{fingerprint([self.ledger.job, self._started])}.json"
        self.ledger.write(waiting)
        retire(self.paths, self.id)
        for path, temporary in self._outputs.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            _put_in_place(temporary, path)
        final = self.paths.ledger(self.id)
        final.parent.mkdir(parents=True, exist_ok=True)
        waiting.replace(final)


def _put_in_place(temporary: Path, path: Path) -> None:
    """Rename it, also from another disk, so that a reader or a hard link keeps the earlier file as it was."""
    try:
        temporary.replace(path)
    except OSError as error:
        if error.errno != errno.EXDEV:
            raise
        beside = path.with_name(f".{path.name}.partial")
        beside.unlink(missing_ok=True)
        shutil.move(temporary, beside)
        beside.replace(path)
