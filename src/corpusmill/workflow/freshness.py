"""Comparing the ledgers with the config and the files, so that nothing stale can pass as finished."""

from contextlib import suppress
from dataclasses import dataclass

from corpusmill.base.hashes import fingerprint
from corpusmill.base.paths import JobId
from corpusmill.jobs.history import stored_ledgers
from corpusmill.jobs.keys import recipe
from corpusmill.jobs.ledger import Ledger
from corpusmill.jobs.project import Project
from corpusmill.stages import all_stages
from corpusmill.stages.report import Closing


@dataclass(frozen=True)
class Review:
    #: The jobs that the config is known to need, each with whether it is done. An unfinished checkpoint hides some.
    wanted: dict[JobId, bool]
    #: Jobs whose ledgers no longer count.
    stale: list[JobId]


class _PendingError(Exception):
    """A checkpoint has to run before the jobs behind it can be listed."""


class _Reviewer:
    def __init__(self, project: Project) -> None:
        self.stages = all_stages()
        self.project = project.with_checkpoints(self._wait_for)
        self.ledgers = {job: Ledger.read_intact(project.paths.ledger(job)) for job in stored_ledgers(project.paths)}
        self.damaged = {job for job, ledger in self.ledgers.items() if ledger and not self._has_its_files(ledger)}
        self.ignored_damage = {job for job in self.damaged if getattr(self.stages.get(job.stage), "read_until", None)}
        self.verdicts: dict[JobId, bool] = {}

    def review(self) -> Review:
        order = list(self.stages)
        while True:
            self.verdicts = {}
            self._visit_wanted()
            # Freed work files matter only if a job that may read them has to run.
            to_do = {job.stage for job, done in self.verdicts.items() if not done}
            first = min((order.index(name) for name in to_do if self.stages[name].reads_work_files), default=len(order))
            missed = {
                job for job in self.ignored_damage if first <= order.index(str(self.stages[job.stage].read_until))
            }
            if not missed:
                break
            self.ignored_damage -= missed
        wanted = dict(self.verdicts)
        # The others may be wanted again once a checkpoint has run. Many belong to a source or output that is gone.
        for job in self.ledgers.keys() - wanted.keys():
            with suppress(Exception):
                self._is_fresh(job)
        return Review(wanted, [job for job in self.ledgers if not self.verdicts.get(job)])

    def _visit_wanted(self) -> None:
        for stage in self.stages.values():
            with suppress(_PendingError):
                for job in [JobId(stage.name)] if isinstance(stage, Closing) else stage.targets(self.project):
                    self._is_fresh(job)

    def _wait_for(self, checkpoint: JobId) -> None:
        if not self._is_fresh(checkpoint):
            raise _PendingError

    def _is_fresh(self, job: JobId) -> bool:
        if job not in self.verdicts:
            self.verdicts[job] = self._judge(job)
        return self.verdicts[job]

    def _judge(self, job: JobId) -> bool:
        stage = self.stages[job.stage]
        try:
            needs = stage.needs(self.project, job)
        except _PendingError:
            return False
        fresh = {str(need): self.ledgers[need] for need in needs if self._is_fresh(need)}
        ledger = self.ledgers.get(job)
        return (
            ledger is not None
            and len(fresh) == len(set(needs))
            and ledger.needs == {need: theirs.stamp for need, theirs in fresh.items() if theirs}
            and (job not in self.damaged or job in self.ignored_damage)
            and ledger.key == fingerprint(recipe(stage, self.project, job))
        )

    def _has_its_files(self, ledger: Ledger) -> bool:
        root = self.project.paths.root
        try:
            return all((root / name).stat().st_size == entry["size"] for name, entry in ledger.files.items())
        except OSError:
            return False


def review(project: Project) -> Review:
    """Changes nothing on disk."""
    return _Reviewer(project).review()


def retire(project: Project, jobs: list[JobId]) -> None:
    """Take the jobs' ledgers away, which makes Snakemake run them again if they are still wanted."""
    paths = project.paths
    for job in jobs:
        path = paths.ledger(job)
        if isinstance(all_stages().get(job.stage), Closing) and (ledger := Ledger.read_intact(path)):
            for name in ledger.files:
                (paths.root / name).unlink(missing_ok=True)
        paths.retired.mkdir(exist_ok=True)
        path.replace(paths.retired / f"{fingerprint([str(job), path.stat().st_mtime_ns])}.json")
