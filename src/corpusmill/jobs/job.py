"""A running job: its settings, its files and its ledger."""

import errno
import os
import shutil
import time
from collections.abc import Callable
from pathlib import Path

import msgspec

from corpusmill.base.facts import Facts, as_json
from corpusmill.base.hashes import fingerprint
from corpusmill.base.integrity import DamagedFile, sums_file, write_sums
from corpusmill.base.messages import printable
from corpusmill.base.paths import JobId, is_work_file
from corpusmill.base.released import LATER_STAGES
from corpusmill.base.units import MB
from corpusmill.corpus.accounts import Account
from corpusmill.jobs.history import retire, withdraw_reports
from corpusmill.jobs.keys import key_of, recipe
from corpusmill.jobs.ledger import FileRecord, Ledger, Usage
from corpusmill.jobs.pooling import Pooled, is_pooled, pool_of
from corpusmill.jobs.project import Project
from corpusmill.jobs.stage import Stage
from corpusmill.jobs.usage import enter_costs


class Job:
    """As a context manager it publishes the outputs and then the ledger, unless the block raises."""

    def __init__(self, project: Project, stage: Stage, *names: str, granted: Usage | None = None) -> None:
        self.project, self.config, self.paths = project, project.config, project.paths
        self.id, self.names = JobId(stage.name, names), names
        self.buffer_bytes = project.buffer_mb * MB
        #: An empty folder, removed when the job ends.
        self.scratch = self.paths.scratch(self.id)
        self._stage, self._started = stage, time.time()
        self._outputs: dict[Path, Path] = {}
        settings = recipe(stage, project, self.id)
        made = filter(self._is_not_left_out, stage.needs(project, self.id))
        needs = {str(need): project.ledger(need.stage, *need.names).stamp for need in made}
        key = key_of(settings)
        self.ledger = Ledger(str(self.id), key, settings=settings, needs=needs, usage=granted or Usage())

    def _is_not_left_out(self, need: JobId) -> bool:
        return need.stage not in LATER_STAGES or self.paths.ledger(need).exists()

    def helpers(self) -> list[Ledger]:
        """Those that have finished in this run."""
        found = (Ledger.read_intact(self.paths.ledger(job)) for job in self._stage.helpers(self.project, self.id))
        started = self.paths.marker.stat().st_mtime if self.paths.marker.exists() else 0
        ledgers = [it for it in found if it and self.paths.ledger(JobId.parse(it.job)).stat().st_mtime >= started]
        self.ledger.helpers = [ledger.job for ledger in ledgers]
        return ledgers

    @property
    def threads(self) -> int:
        return self.ledger.usage.threads

    def output(self, path: Path) -> Path:
        """The temporary file to write in place of `path`. The job must create it."""
        return self._outputs.setdefault(path, self.scratch / f"output-{len(self._outputs)}-{path.name}")

    def link(self, path: Path, maker: Ledger, name: str) -> None:
        """Make `path` a link to a deliverable of another job. It is relative, so the folder can be moved."""
        self.output(path).symlink_to(os.path.relpath(self.paths.root / name, path.parent))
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

    def run(self, main: Callable[["Job"], None]) -> None:
        """Under `corpus_dir`, a job of the corpus takes its result from there, or else leaves it there."""
        if not (pool := pool_of(self.project)) or not is_pooled(self._stage):
            with self:
                main(self)
            return

        pooled = Pooled(pool, self.project, self._stage, self.id, self.ledger.key, self.ledger.needs)
        with pooled.turn():
            if taken := pooled.take_in_place_of_running():
                self.ledger = taken
                print(f"taken from {pooled.entry}")
                return
            with self:
                main(self)
            if not pooled.give(self.ledger):
                print(f"{pooled.entry} has other bytes for the same settings, so this result stays in the folder")

    def __enter__(self) -> "Job":
        withdraw_reports(self.paths, self.id)
        for maker in self._stage.checked_first(self.project, self.id):
            self.require_intact(self.project.ledger(maker.stage, *maker.names))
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
                ledger.files[name] = FileRecord(size, xxh3=write_sums(temporary, self.output(sums_file(path))))
            else:
                ledger.files[name] = FileRecord.of_deliverable(temporary)
        ledger.stamp = fingerprint([ledger.key, ledger.needs, as_json(ledger.files)])
        enter_costs(ledger.usage, self._started)

    def _publish(self) -> None:
        if listing := self._stage.listing(self.project, self.id):
            self.output(listing).write_text(self._stage.listed(self.project, self.ledger), encoding="utf-8")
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
    """By renaming, also from another disk, so that a reader or a hard link keeps the earlier file as it was."""
    try:
        temporary.replace(path)
    except OSError as error:
        if error.errno != errno.EXDEV:
            raise
        beside = path.with_name(f".{path.name}.partial")
        beside.unlink(missing_ok=True)
        shutil.move(temporary, beside)
        beside.replace(path)
