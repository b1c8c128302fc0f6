"""Comparing the ledgers with the config and the files, so that nothing stale can pass as finished."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress

from corpusmill.base.paths import JobId
from corpusmill.base.released import LATER_STAGES, REWIRED_STAGES
from corpusmill.jobs.history import CLOSING, jobs_under, reported_damage, stored_ledgers
from corpusmill.jobs.keys import has_only_moved, has_same_settings
from corpusmill.jobs.ledger import Ledger
from corpusmill.jobs.project import Project
from corpusmill.stages import all_stages
from corpusmill.workflow.touched import has_same_content

_REMOVE = JobId("remove")


class _PendingError(Exception):
    """A checkpoint has to run before the jobs behind it can be listed."""


class Freshness:
    """Which jobs are current, by the ledgers as they are when this is made. It changes nothing on disk.

    A job is current if its settings are the same, its files are whole, and all that it needs is current and has the
    stamp that it had. Files that `tidy` may free need not be there: Snakemake remakes those that a job is missing.
    """

    def __init__(self, project: Project) -> None:
        self._stages = all_stages()
        self._project = project.with_checkpoints(self._wait_for)
        self._versions = {job: self._version_of(job) for job in jobs_under(project.paths.ledgers)}
        self.ledgers = {job: it for job, it in stored_ledgers(project.paths).items() if job.stage in self._stages}
        #: Jobs whose ledgers are damaged.
        self.unreadable = [job for job in self._versions if job.stage in self._stages and job not in self.ledgers]
        #: Jobs that lack a file, have one of another size, or point into such a file.
        self.damaged = {job for job, it in self.ledgers.items() if not self._stages[job.stage].is_whole(project, it)}
        self.damaged |= {job for job in resting_on(self.damaged, self.ledgers) if self._stages[job.stage].read_until}
        #: Jobs that have to run, whatever their settings.
        self._unusable = {job for job in self.damaged if not self._stages[job.stage].read_until}
        #: The files that a job of the last run found damaged.
        self.reported = reported_damage(project.paths)
        self._unusable |= {job for job, it in self.ledgers.items() if not self.reported.isdisjoint(it.files)}
        self._verdicts: dict[JobId, bool] = {}
        self._has_changes = False
        #: What the run that finished the folder knew of. `None` once an upgrade is not all that has changed.
        self._verified = verify.needs if (verify := self.ledgers.get(JobId("verify"))) else None
        self._removals_seen = self._versions.get(_REMOVE)
        #: The stages that an upgrade would rebuild, in a folder that is left as it is.
        self.kept_outdated = self._settle_upgrade()

    def _settle_upgrade(self) -> list[str]:
        """An upgrade alone leaves a finished folder as it is. After any change, its jobs are out of date."""
        outdated = {job for job, it in self.ledgers.items() if self._stages[job.stage].is_outdated(self._project, it)}
        additions = self._missing_additions()
        if not outdated and not additions:
            self._verified = None
            return []
        wanted = self.wanted()
        if self._has_changes or not outdated.isdisjoint(self._unusable & wanted.keys()):
            self._verified = None
            self.require(outdated)
            return []
        stages = {job.stage for job in (*outdated.intersection(wanted), *additions)}
        return [name for name in self._stages if name in stages]

    def has_changes(self) -> bool:
        """Whether the config or the inputs are not those of the ledgers. A move or a lost file is no change."""
        self.wanted()
        return self._has_changes

    def _missing_additions(self) -> list[JobId]:
        with suppress(_PendingError):
            stages = (self._stages[name] for name in LATER_STAGES if self._verified)
            return [job for stage in stages for job in stage.targets(self._project) if self.is_excused(job)]
        return []

    def is_excused(self, job: JobId) -> bool:
        """Whether the folder was finished without this job, by a release that did not have it."""
        if self._verified is None or job.stage not in LATER_STAGES:
            return False
        return job not in self.ledgers and str(job) not in self._verified

    def require(self, jobs: Iterable[JobId]) -> None:
        """Count these jobs as out of date."""
        self._unusable.update(jobs)
        self._verdicts.clear()

    def has_run_since(self, job: JobId) -> bool:
        return self._version_of(job) != self._versions.get(job)

    def notice(self, checkpoint: JobId) -> None:
        """Snakemake reruns what follows a job that ran, but cannot for the jobs that a checkpoint was hiding."""
        if self._project.config.remove and (version := self._version_of(_REMOVE)) != self._removals_seen:
            self._removals_seen = version
            self._verdicts.clear()
        if checkpoint == _REMOVE:  # Only the jobs whose keys it has changed run again.
            return
        if self._verdicts.get(checkpoint, True) and checkpoint not in self._unusable and self.has_run_since(checkpoint):
            self.require(job for job in self.ledgers if self.has_run_since(job))
            self._unusable.add(checkpoint)

    def wanted(self) -> dict[JobId, bool]:
        """The jobs that the config is known to need, each with whether it is current. A checkpoint may hide some."""
        self._verdicts.clear()
        for stage in self._stages.values():
            with suppress(_PendingError):
                for job in [JobId(stage.name)] if stage.name in CLOSING else stage.targets(self._project):
                    self.is_current(job)
        waiting = [job for job, is_current in self._verdicts.items() if not is_current]
        return self._verdicts | {job: self._has_helped(job) for job in self._helpers(waiting)}

    def current_up_to(self, targets: Iterable[JobId]) -> list[JobId]:
        """The current ones among these jobs and all that they need. Ledgers of earlier configs are not looked at."""
        self._verdicts.clear()
        for job in targets:
            self.is_current(job)
        return [job for job, is_current in self._verdicts.items() if is_current]

    def _has_helped(self, helper: JobId) -> bool:
        marker, version = self._project.paths.marker, self._versions.get(helper)
        return bool(version and marker.exists() and version[0] >= marker.stat().st_mtime_ns)

    def is_current(self, job: JobId) -> bool:
        if self.is_excused(job):
            return True
        if job not in self._verdicts:
            self._verdicts[job] = self._judge(job)
        return self._verdicts[job]

    def _helpers(self, jobs: Iterable[JobId]) -> Iterator[JobId]:
        for job in jobs:
            with suppress(_PendingError):
                yield from self._stages[job.stage].helpers(self._project, job)

    def _judge(self, job: JobId) -> bool:
        if self._stages[job.stage].is_helper:
            return False
        try:
            return self._fits_its_ledger(job)
        except _PendingError:
            self._has_changes = True
            return False

    def _fits_its_ledger(self, job: JobId) -> bool:
        needs = [need for need in self._stages[job.stage].needs(self._project, job) if not self.is_excused(need)]
        if self._stages[job.stage].follows_removals:
            self._project.removals()
        # Not `all` over a generator: `wanted` finds the jobs by visiting every one.
        stale_needs = [need for need in needs if not self.is_current(need)]
        ledger = self.ledgers.get(job)
        if ledger is None or not self._has_same_needs(job, ledger, needs):
            self._has_changes = True
            return False
        return self._has_same_settings(job, ledger) and not stale_needs and job not in self._unusable

    def _has_same_needs(self, job: JobId, ledger: Ledger, needs: Iterable[JobId]) -> bool:
        stamps = self._stamps(needs)
        if job.stage in REWIRED_STAGES and self._stages[job.stage].is_outdated(self._project, ledger):
            return all(ledger.needs.get(need, stamp) == stamp for need, stamp in stamps.items())
        return ledger.needs == stamps

    def _stamps(self, jobs: Iterable[JobId]) -> dict[str, str | None]:
        return {str(job): self.ledgers[job].stamp if job in self.ledgers else None for job in jobs}

    def _has_same_settings(self, job: JobId, ledger: Ledger) -> bool:
        stage = self._stages[job.stage]
        is_same = has_same_settings(stage, self._project, ledger) or has_same_content(self._project, ledger)
        self._has_changes |= not is_same and not has_only_moved(stage, self._project, ledger)
        return is_same

    def _wait_for(self, checkpoint: JobId) -> None:
        has_new_removals = checkpoint == _REMOVE and self._removals_seen not in (None, self._versions.get(_REMOVE))
        if not has_new_removals and not self.is_current(checkpoint):
            raise _PendingError

    def _version_of(self, job: JobId) -> tuple[int, int] | None:
        try:
            status = self._project.paths.ledger(job).stat()
        except FileNotFoundError:
            return None
        return status.st_mtime_ns, status.st_ino


def resting_on(lost: Collection[JobId], ledgers: Mapping[JobId, Ledger]) -> set[JobId]:
    """These jobs, and those whose text they hold."""
    found, stages = set(lost), all_stages()
    place = {name: index for index, name in enumerate(stages)}
    for job in sorted(ledgers, key=lambda job: place[job.stage]) if lost else ():
        if not found.isdisjoint(stages[job.stage].holders(ledgers[job])):
            found.add(job)
    return found


def review(project: Project) -> dict[JobId, bool]:
    """`Freshness.wanted`, in which the freed work files that a run will have to remake count as not done."""
    freshness = Freshness(project)
    wanted = freshness.wanted()
    reading = {job.stage for job, done in wanted.items() if not done and all_stages()[job.stage].reads_work_files}
    remade = stages_to_remake({job.stage for job in freshness.damaged}, reading)
    if not remade:
        return wanted
    freshness.require(job for job in freshness.damaged if job.stage in remade)
    return freshness.wanted()


def stages_to_remake(freed: Collection[str], running: Collection[str]) -> set[str]:
    """A freed stage runs again if any stage up to its last reader does."""
    stages = all_stages()
    place = {name: index for index, name in enumerate(stages)}
    last_reader = {name: place[reader] for name in freed if (reader := stages[name].read_until)}
    remade: set[str] = set()
    while True:
        first = min((place[name] for name in (*running, *remade)), default=len(place))
        more = {name for name in last_reader if first <= last_reader[name]} - remade
        if not more:
            return remade
        remade |= more
