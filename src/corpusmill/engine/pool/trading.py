"""Before a run under `corpus_dir`: giving the pool what the folder has, and taking what it lacks. No job is needed."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from corpusmill.base.units import number_of
from corpusmill.engine import upgrade
from corpusmill.engine.files import Kind
from corpusmill.engine.freshness import Freshness
from corpusmill.engine.job import Job
from corpusmill.engine.keys import is_outdated, key_of, recipe
from corpusmill.engine.ledger import Ledger
from corpusmill.engine.paths import JobId
from corpusmill.engine.pool.entries import PoolEntry, borrow_memo, pool_of
from corpusmill.engine.pool.store import Pool
from corpusmill.engine.pool.users import register
from corpusmill.engine.project import Project


class Offer(NamedTuple):
    entry: PoolEntry
    ledger: Ledger


class _UnknownJobsError(Exception):
    """Raised where neither the folder nor the pool has the result of a checkpoint."""


class _Search:
    def __init__(self, pool: Pool, project: Project, freshness: Freshness) -> None:
        self._pool, self._freshness = pool, freshness
        self._project = project.with_checkpoints(self._require)
        self._project.offered = self._ledgers = dict[JobId, Ledger]()
        self._stamps: dict[JobId, str | None] = {}
        #: Each after those that it needs.
        self.offers: dict[JobId, Offer] = {}

    def stamp(self, job: JobId) -> str | None:
        """The stamp of the result that the folder has or can take. `None` where the job has to run."""
        if job not in self._stamps:
            try:
                self._stamps[job] = self._find(self._project.job_named(job))
            except _UnknownJobsError:
                self._stamps[job] = None
        return self._stamps[job]

    def _require(self, checkpoint: JobId) -> None:
        if not self.stamp(checkpoint):
            raise _UnknownJobsError

    def _find(self, job: Job) -> str | None:
        freshness, own = self._freshness, self._freshness.ledgers.get(job.id)
        needs = {str(need): self.stamp(need.id) for need in job.needs()}
        standing = own.stamp if own and own.needs == needs and freshness.is_current(job.id) else None
        is_doubted = own and not freshness.reported.isdisjoint(own.files)
        if is_doubted or None in needs.values() or (standing and job.id not in freshness.damaged):
            return standing
        entry = PoolEntry(self._pool, job, key_of(recipe(job)), needs)
        if (ledger := entry.offer()) and standing in (None, ledger.stamp):
            self.offers[job.id], self._ledgers[job.id] = Offer(entry, ledger), ledger
            return ledger.stamp
        return standing


def offers(project: Project, freshness: Freshness) -> dict[JobId, Offer]:
    """What the pool can spare the folder. A finished one needs nothing, not even what `tidy` has freed."""
    if not (pool := pool_of(project)) or all(freshness.wanted().values()):
        return {}
    search = _Search(pool, project, freshness)
    for job in project.corpus_ends():
        search.stamp(job.id)
    return search.offers


def _ungiven(pool: Pool, project: Project, freshness: Freshness) -> Iterator[tuple[PoolEntry, Ledger]]:
    for job in map(project.job_named, freshness.current_up_to(end.id for end in project.corpus_ends())):
        ledger = freshness.ledgers[job.id]
        if job.id in freshness.damaged or upgrade.is_first_format(ledger) or is_outdated(job.stage, ledger):
            continue
        if not (entry := PoolEntry(pool, job, ledger.key, ledger.needs)).is_given(ledger):
            yield entry, ledger


def trade(pool: Pool, project: Project, freshness: Freshness) -> Iterator[str]:
    """Give and take, and yield what to tell the user. `freshness` is out of date afterwards."""
    register(pool)
    if ungiven := list(_ungiven(pool, project, freshness)):
        yield f"Moving the files of {number_of(len(ungiven), 'finished job')} to {pool.root}."
    for entry, ledger in ungiven:
        with entry.turn():
            entry.give(ledger)
    if taken := [job for job, offer in offers(project, freshness).items() if offer.entry.take(offer.ledger)]:
        yield f"Taken from {pool.root}, and not run again: {counted_by_stage(project, taken)}."
    for stage in project.stages.values():
        for job in project.jobs(stage.name) if stage.file_of_kind(Kind.MEMO) else ():
            borrow_memo(pool, job)


def counted_by_stage(project: Project, jobs: list[JobId]) -> str:
    counts = Counter(job.stage for job in jobs)
    return ", ".join(f"{stage} {counts[stage]:,}" for stage in project.stages if stage in counts)
