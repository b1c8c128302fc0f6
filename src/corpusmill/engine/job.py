"""A job: one run of a stage in a project, be it finished or yet to come."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, TypeVar, cast

from corpusmill.base.facts import Facts
from corpusmill.engine.accounts import Account
from corpusmill.engine.ledger import Ledger
from corpusmill.engine.paths import JobId
from corpusmill.engine.stage import Names, Stage
from corpusmill.errors import UserError

if TYPE_CHECKING:
    from corpusmill.engine.project import Project

F = TypeVar("F", bound=Facts)
T = TypeVar("T")

#: What asking for a job's memory or time raises before its inputs are made. Bad input is for the job to report.
NOT_KNOWN_YET = (FileNotFoundError, KeyError, UserError)


class Job:
    """One job of a stage. Its wildcards are attributes, such as `job.shard`."""

    def __init__(self, project: Project, stage: Stage, names: Names = ()) -> None:
        self.project, self.config, self.paths = project, project.config, project.paths
        self.stage, self.id = stage, JobId(stage.name, names)
        self.wildcards = dict(zip(stage.each.wildcards, names, strict=True))

    def __getattr__(self, wildcard: str) -> str:
        try:
            return cast(str, vars(self)["wildcards"][wildcard])
        except KeyError:
            raise AttributeError(f"The job has no attribute or wildcard {wildcard!r}.") from None

    def __str__(self) -> str:
        return str(self.id)

    def of(self, stage: str, **wildcards: str) -> Job:
        """The job of another stage with this one's wildcards, or with those that are given."""
        return self.project.job(stage, **self.wildcards | wildcards)

    def awaited(self) -> Job:
        """This checkpoint, once it has run. Until then the workflow raises here."""
        self.project.wait_for(self.id)
        return self

    @property
    def spelt(self) -> dict[str, str]:
        """Its wildcards as its rule, its log and its files have them."""
        return self.stage.each.spelt(self) if self.stage.each.spelt else self.wildcards

    @property
    def log(self) -> Path:
        return self.paths.logs / ("/".join([self.stage.name, *self.spelt.values()]) + ".log")

    def file(self, name: str = "", /, **fields: object) -> Path:
        """The path of the file with this name in `writes`, or else of the first. `fields` fill the free ones."""
        values = {**self.spelt, **fields}
        for missing in set(self.paths.declared(self.stage.name, name).field_names) - values.keys():
            values[missing] = getattr(self.stage.section(self.config), missing)
        return self.paths.file(self.stage.name, name, **values)

    @property
    def ledger(self) -> Ledger:
        """Its ledger, to read only. Raises `FileNotFoundError` unless it has finished."""
        return self.project.ledger(self.stage.name, *self.id.names)

    @property
    def last_ledger(self) -> Ledger | None:
        """The ledger of its last run, under whatever settings. `None` where that is missing or damaged."""
        return Ledger.read_intact(self.paths.ledger(self.id))

    def facts(self, kind: type[F]) -> F:
        return self.ledger.facts(kind)

    def all_needs(self) -> list[Need]:
        return [need if isinstance(need, Need) else Need(need) for need in self.stage.needs(self)]

    def needs(self) -> list[Job]:
        """The jobs whose stamps enter its ledger."""
        return [need.job for need in self.all_needs() if need.is_stamped]

    def libraries(self) -> Sequence[str]:
        return self.stage.libraries(self) if callable(self.stage.libraries) else self.stage.libraries

    def request_mb(self, peak_mb: float) -> int:
        """What it asks for on its first attempt, with this estimate of its peak."""
        return math.ceil(min(peak_mb, self.config.memory_mb) if self.stage.cost.can_spill else peak_mb)

    def usual_seconds(self) -> float:
        """Its time on an ordinary core. On SLURM, jobs share a submission until these add up to `job_minutes`."""
        return 60 * self.stage.cost.minutes(self) / self.stage.cost.usual_speedup(self)


class Need(NamedTuple):
    """A job that another one reads from."""

    job: Job
    #: False where a change in it is no reason to run the other again.
    is_stamped: bool = True
    #: True where the other reads its files without `CheckedFile`. They are then checked in full when it starts.
    is_checked: bool = False


def checked(jobs: Iterable[Job]) -> list[Need]:
    return [Need(job, is_checked=True) for job in jobs]


def consulted(job: Job) -> Need:
    """A job whose files are read and checked, and whose changes reach the reader by its key or by another need."""
    return Need(job, is_stamped=False, is_checked=True)


def shares(job: Job, helper: str, count: int) -> list[Job]:
    """The jobs of the stage `helper` that divide this one's work. They have the wildcard `share`."""
    return [job.of(helper, share=f"{number}-of-{count}") for number in range(count)]


def share_of(helper: Job, items: Sequence[T]) -> Sequence[T]:
    number, count = map(int, helper.share.split("-of-"))
    return items[number::count]


def combined(jobs: Iterable[Job], name: str) -> Account:
    """The sum of these finished jobs' accounts of this name."""
    result = Account()
    for job in jobs:
        result.add(job.ledger.accounts.get(name, Account()))
    return result
