"""Comparing the ledgers with the config and the files, so that nothing stale can pass as finished."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress

from corpusmill.engine import upgrade
from corpusmill.engine.job import Job
from corpusmill.engine.keys import has_only_moved, has_same_settings, is_outdated
from corpusmill.engine.ledger import Ledger
from corpusmill.engine.paths import JobId
from corpusmill.engine.project import Project
from corpusmill.engine.records import jobs_under, reported_damage, stored_ledgers
from corpusmill.engine.stage import Lifetime, Role, Stage


class _PendingError(Exception):
    """Raised where a checkpoint has to run before the jobs behind it can be listed."""


class Freshness:
    """Which jobs are current, by the ledgers as they are when this is made. It changes nothing on disk.

    A job is current if its settings are the same, its files are whole, and all that it needs is current and has the
    stamp that it had. Files that `tidy` may free need not be there: Snakemake remakes those that a job is missing.
    """

    def __init__(self, project: Project, forced: Collection[str] = ()) -> None:
        """Read the ledgers. `forced` are the stages that the command line runs in any case."""
        self._stages = stages = project.stages
        self._project = project.with_checkpoints(self._wait_for)
        self._versions = {job: self._version_of(job) for job in jobs_under(project.paths.ledgers)}
        self.ledgers = {job: it for job, it in stored_ledgers(project.paths).items() if job.stage in stages}
        #: Jobs whose ledgers are damaged.
        self.unreadable = [job for job in self._versions if job.stage in stages and job not in self.ledgers]
        #: Jobs that lack a file, have one of another size, or point into such a file.
        self.damaged = {job for job, it in self.ledgers.items() if not it.is_whole(project.paths.root)}
        self.damaged |= set(filter(self._is_freeable, self._resting_on(self.damaged)))
        #: Jobs that have to run, whatever their settings.
        self._unusable = {job for job in self.damaged if not self._is_freeable(job)}
        #: The files that a job of the last run found damaged.
        self.reported = reported_damage(project.paths)
        self._unusable |= {job for job, it in self.ledgers.items() if not self.reported.isdisjoint(it.files)}
        self._verdicts: dict[JobId, bool] = {}
        self._has_changes = False
        #: The checkpoints whose results are in keys, each with the version of its ledger that the verdicts go by.
        in_keys = _jobs_with(project, Role.REVISES_KEYS | Role.ENTERS_KEYS)
        self._revisers = {job.id: self._versions.get(job.id) for job in in_keys}

        #: The jobs that a fresh folder would have with other bytes, or that an earlier release did not have.
        self._outdated = {job for job, it in self.ledgers.items() if is_outdated(stages[job.stage], it)}
        #: Whether the folder is from before an upgrade, and unchanged. It is then left as it is.
        self._is_kept = bool(self._outdated) or any(map(upgrade.is_earlier, self.ledgers.values()))
        #: The stages that a change would rebuild in such a folder.
        self.kept_outdated = self._settle_upgrade(forced) if self._is_kept else []

    @property
    def missed(self) -> set[JobId]:
        """The damaged jobs, without those whose files every run frees."""
        return {job for job in self.damaged if not self._stages[job.stage].work_files.freed_by}

    def _is_freeable(self, job: JobId) -> bool:
        return bool(self._stages[job.stage].work_files.read_until)

    def _resting_on(self, lost: Collection[JobId]) -> set[JobId]:
        """These jobs, and those whose text they hold."""
        found, place = set(lost), {name: number for number, name in enumerate(self._stages)}
        for job in sorted(self.ledgers, key=lambda job: place[job.stage]) if lost else ():
            if not found.isdisjoint(pointed_into(self._stages[job.stage], self.ledgers[job])):
                found.add(job)
        return found

    def _settle_upgrade(self, forced: Collection[str]) -> list[str]:
        """Keep the folder, or after any change count all that the upgrade has outdated as out of date."""
        wanted = self.wanted()
        lost_outdated = self._outdated & self._unusable & wanted.keys()
        if self._has_changes or lost_outdated or self._would_read_first_format(wanted, forced):
            self._is_kept = False
            self.require(self._outdated)
            return []
        stages = {job.stage for job in self._outdated if job in wanted or job not in self.ledgers}
        return [name for name in self._stages if name in stages]

    def _would_read_first_format(self, wanted: Mapping[JobId, bool], forced: Collection[str]) -> bool:
        running = {*forced, *(job.stage for job, is_current in wanted.items() if not is_current)}
        outdated = (self.ledgers[job] for job in self._outdated.intersection(wanted))
        reads_work_files = any(self._stages[name].work_files.reads_any for name in running)
        return reads_work_files and any(map(upgrade.is_first_format, outdated))

    def has_changes(self) -> bool:
        """Whether the config or the inputs are not those of the ledgers. A move or a lost file is no change."""
        self.wanted()
        return self._has_changes

    def is_left_out(self, job: JobId) -> bool:
        """Whether the folder is kept without this job, which the release that finished it did not have."""
        if not self._is_kept or job in self.ledgers or not upgrade.came_later(job):
            return False
        closing = self.ledgers.get(JobId(self._project.paths.stages_of(Lifetime.CLOSING)[0].name))
        if closing is None or str(job) in closing.needs:
            return False
        self._outdated.add(job)
        return True

    @property
    def lacks_later_jobs(self) -> bool:
        return self._is_kept and not self._outdated <= self.ledgers.keys()

    def require(self, jobs: Iterable[JobId]) -> None:
        """Count these jobs as out of date."""
        self._unusable.update(jobs)
        self._verdicts.clear()

    def has_run_since(self, job: JobId) -> bool:
        return self._version_of(job) != self._versions.get(job)

    def notice(self, checkpoint: JobId) -> None:
        """Take in that it may have run. Snakemake reruns what follows a job, but not what a checkpoint was hiding."""
        was_current = self._verdicts.get(checkpoint, True)
        for reviser, seen in self._revisers.items():
            if (version := self._version_of(reviser)) != seen:
                self._revisers[reviser] = version
                self._verdicts.clear()
        if Role.REVISES_KEYS in self._stages[checkpoint.stage].role:
            return
        if was_current and checkpoint not in self._unusable and self.has_run_since(checkpoint):
            self.require(job for job in self.ledgers if self.has_run_since(job))
            self._unusable.add(checkpoint)

    def wanted(self) -> dict[JobId, bool]:
        """The jobs that the config is known to need, each with whether it is current. A checkpoint may hide some."""
        self._verdicts.clear()
        for stage in self._stages.values():
            with suppress(_PendingError):
                for job in self._project.jobs(stage.name) if stage.is_goal else ():
                    self.is_current(job.id)
        waiting = [job for job, is_current in self._verdicts.items() if not is_current]
        return self._verdicts | {job.id: self._has_helped(job.id) for job in self._helpers(waiting)}

    def current_up_to(self, targets: Iterable[JobId]) -> list[JobId]:
        """The current ones among these jobs and all that they need. Ledgers of earlier configs are not looked at."""
        self._verdicts.clear()
        for job in targets:
            self.is_current(job)
        return [job for job, is_current in self._verdicts.items() if is_current]

    def _helpers(self, jobs: Iterable[JobId]) -> Iterator[Job]:
        for job in map(self._project.job_named, jobs):
            with suppress(_PendingError):
                yield from job.stage.cost.helpers(job)

    def _has_helped(self, helper: JobId) -> bool:
        marker, version = self._project.paths.marker, self._versions.get(helper)
        return bool(version and marker.exists() and version[0] >= marker.stat().st_mtime_ns)

    def is_current(self, job: JobId) -> bool:
        if self.is_left_out(job):
            return True
        if job not in self._verdicts:
            self._verdicts[job] = self._judge(self._project.job_named(job))
        return self._verdicts[job]

    def _judge(self, job: Job) -> bool:
        if job.stage.lifetime is Lifetime.HELPER:
            return False
        try:
            return self._fits_its_ledger(job)
        except (_PendingError, FileNotFoundError):  # A checkpoint has no ledger while it is forced to run again.
            self._has_changes = True
            return False

    def _fits_its_ledger(self, job: Job) -> bool:
        needs = [need.id for need in job.needs() if not self.is_left_out(need.id)]
        # Not `all` over a generator: `wanted` finds the jobs by visiting every one.
        stale_needs = [need for need in needs if not self.is_current(need)]
        stamps = {str(need): self.ledgers[need].stamp if need in self.ledgers else None for need in needs}
        ledger = self.ledgers.get(job.id)
        if ledger is None or not upgrade.had_these_needs(ledger, stamps):
            self._has_changes = True
            return False
        is_same = has_same_settings(job, ledger) or job.stage.hooks.still_fits(job, ledger)
        self._has_changes |= not is_same and not has_only_moved(job, ledger)
        if is_same and upgrade.is_earlier(ledger) and _lacks_entries(job, ledger):
            self._outdated.add(job.id)
        return is_same and not stale_needs and job.id not in self._unusable

    def _wait_for(self, checkpoint: JobId) -> None:
        has_just_revised = self._revisers.get(checkpoint) not in (None, self._versions.get(checkpoint))
        if not has_just_revised and not self.is_current(checkpoint):
            raise _PendingError

    def _version_of(self, job: JobId) -> tuple[int, int] | None:
        try:
            status = self._project.ledger_path(job).stat()
        except FileNotFoundError:
            return None
        return status.st_mtime_ns, status.st_ino


def _lacks_entries(job: Job, ledger: Ledger) -> bool:
    values = job.stage.key(job)
    return bool(upgrade.key_as_recorded(values, ledger) != values)


def revisers(project: Project) -> list[Job]:
    """The checkpoints that revise the keys of other jobs."""
    return _jobs_with(project, Role.REVISES_KEYS)


def _jobs_with(project: Project, roles: Role) -> list[Job]:
    stages = (stage for stage in project.stages.values() if stage.role & roles)
    return [job for stage in stages for job in project.jobs(stage.name)]


def pointed_into(stage: Stage, ledger: Ledger) -> list[JobId]:
    """The jobs whose files hold the text that a finished job's files point to."""
    if not stage.work_files.points_into or upgrade.is_first_format(ledger):
        return []
    return [need for need in map(JobId.parse, ledger.needs) if need.stage in stage.work_files.points_into]


def review(project: Project) -> dict[JobId, bool]:
    """`Freshness.wanted`, in which the freed work files that a run will have to remake count as not done."""
    freshness, stages = Freshness(project), project.stages
    wanted = freshness.wanted()
    reading = {job.stage for job, done in wanted.items() if not done and stages[job.stage].work_files.reads_any}
    remade = stages_to_remake(stages, {job.stage for job in freshness.missed}, reading)
    if not remade:
        return wanted
    freshness.require(job for job in freshness.damaged if job.stage in remade)
    return freshness.wanted()


def stages_to_remake(stages: Mapping[str, Stage], freed: Collection[str], running: Collection[str]) -> set[str]:
    """Those of the freed stages that run again, since a stage up to their last reader does."""
    place = {name: index for index, name in enumerate(stages)}
    last_reader = {name: place[reader] for name in freed if (reader := stages[name].work_files.read_until)}
    remade: set[str] = set()
    while True:
        first = min((place[name] for name in (*running, *remade)), default=len(place))
        more = {name for name in last_reader if first <= last_reader[name]} - remade
        if not more:
            return remade
        remade |= more
