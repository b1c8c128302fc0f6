"""Before a run under `corpus_dir`: giving the pool what the folder has, and taking what it lacks. No job is needed."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from corpusmill.base.paths import JobId
from corpusmill.jobs.keys import key_of, recipe
from corpusmill.jobs.ledger import FORMAT_VERSION, Ledger
from corpusmill.jobs.pooling import Pooled, borrow_memo, is_pooled, pool_of
from corpusmill.jobs.project import Project
from corpusmill.pool.store import Pool
from corpusmill.pool.users import register
from corpusmill.stages import all_stages
from corpusmill.workflow.freshness import Freshness


class Offer(NamedTuple):
    place: Pooled
    ledger: Ledger


class _UnplannedError(Exception):
    """Neither the folder nor the pool has a source's plan."""


class _Search:
    def __init__(self, pool: Pool, project: Project, freshness: Freshness) -> None:
        self._pool, self._freshness = pool, freshness
        self._project = project.with_checkpoints(self._require)
        self._project.offered = self._ledgers = dict[JobId, Ledger]()
        self._stamps: dict[JobId, str | None] = {}
        #: Each after those that it needs.
        self.offers: dict[JobId, Offer] = {}

    def stamp(self, job: JobId) -> str | None:
        """Of the result that the folder has or can take. `None` where the job has to run."""
        if job not in self._stamps:
            try:
                self._stamps[job] = self._find(job)
            except _UnplannedError:
                self._stamps[job] = None
        return self._stamps[job]

    def _require(self, plan: JobId) -> None:
        if not self.stamp(plan):
            raise _UnplannedError

    def _find(self, job: JobId) -> str | None:
        stage, freshness = all_stages()[job.stage], self._freshness
        needs = {str(need): self.stamp(need) for need in stage.needs(self._project, job)}
        own = freshness.ledgers.get(job)
        standing = own.stamp if own and own.needs == needs and freshness.is_current(job) else None
        is_doubted = own and not freshness.reported.isdisjoint(own.files)
        if is_doubted or None in needs.values() or (standing and job not in freshness.damaged):
            return standing

        key = key_of(recipe(stage, self._project, job))
        place = Pooled(self._pool, self._project, stage, job, key, needs)
        if (ledger := place.offer()) and standing in (None, ledger.stamp):
            self.offers[job], self._ledgers[job] = Offer(place, ledger), ledger
            return ledger.stamp
        return standing


def offers(project: Project, freshness: Freshness) -> dict[JobId, Offer]:
    """What the pool can spare the folder. A finished one needs nothing, not even what `tidy` has freed."""
    if not (pool := pool_of(project)) or all(freshness.wanted().values()):
        return {}
    search = _Search(pool, project, freshness)
    for source in project.config.sources:
        search.stamp(JobId("concatenate", (source,)))
    return search.offers


def _ungiven(pool: Pool, project: Project, freshness: Freshness) -> Iterator[tuple[Pooled, Ledger]]:
    for job in freshness.current_up_to(JobId("concatenate", (source,)) for source in project.config.sources):
        stage, ledger = all_stages()[job.stage], freshness.ledgers[job]
        if not is_pooled(stage) or job in freshness.damaged or ledger.version != FORMAT_VERSION:
            continue
        place = Pooled(pool, project, stage, job, ledger.key, ledger.needs)
        if not stage.is_outdated(project, ledger) and not place.is_given(ledger):
            yield place, ledger


def trade(pool: Pool, project: Project, freshness: Freshness) -> Iterator[str]:
    """Yields what to tell the user. `freshness` is out of date afterwards."""
    register(pool)
    if ungiven := list(_ungiven(pool, project, freshness)):
        yield f"Moving the files of {len(ungiven):,} finished jobs to {pool.root}."
    for place, ledger in ungiven:
        with place.turn():
            place.give(ledger)

    if taken := [job for job, offer in offers(project, freshness).items() if offer.place.take(offer.ledger)]:
        yield f"Taken from {pool.root}, and not run again: {counted(taken)}."
    for source in project.config.sources:
        borrow_memo(pool, project, source)


def counted(jobs: list[JobId]) -> str:
    counts = Counter(job.stage for job in jobs)
    return ", ".join(f"{stage} {counts[stage]:,}" for stage in all_stages() if stage in counts)
