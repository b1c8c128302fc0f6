"""The declaration of a stage: plain data, from which the engine derives paths, keys, claims and requests.

Every job imports every declaration, so their modules import heavy libraries inside the functions that need them.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, Flag, auto
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from corpusmill.base.settings import Section
from corpusmill.base.units import BASE_MB
from corpusmill.engine.files import File, Kind, Wildcard

if TYPE_CHECKING:
    from corpusmill.engine.job import Job, Need
    from corpusmill.engine.ledger import Ledger
    from corpusmill.engine.project import Project

#: The values of a job's wildcards, in their order.
Names = tuple[str, ...]


def _nothing(*_: object) -> tuple[()]:
    return ()


def _no(*_: object) -> bool:
    return False


class Lifetime(Enum):
    """How long a stage's results count."""

    #: Costly and made once. It depends on no setting of a mix or an output, and a pool shares it.
    CORPUS = auto()
    MIX = auto()
    #: What a trainer reads. A run makes all jobs of every such stage that is on.
    OUTPUT = auto()
    #: It vouches for a finished run, so its files go as soon as an earlier job starts.
    CLOSING = auto()
    #: It does a share of another job's work, and counts only within its run.
    HELPER = auto()


class Role(Flag):
    """What a stage is to the graph of jobs."""

    #: It runs where another job needs it.
    NEEDED = 0
    #: A run makes all its jobs, whether another needs them or not.
    GOAL = auto()
    #: Its result says which jobs follow.
    CHECKPOINT = auto()
    #: A checkpoint that no job needs. Its result enters their keys, so only those run again that it has changed.
    REVISES_KEYS = auto()
    #: A checkpoint that some jobs need, while others go by its result in their keys as above.
    ENTERS_KEYS = auto()


class Growth(Enum):
    """What a stage's work grows with, for `corpusmill estimate`."""

    NOTHING = auto()
    #: The text that a tokenizer is trained on.
    SAMPLE = auto()
    #: Every kept document, once.
    CORPUS = auto()
    #: The documents that the mix draws, with their repeats.
    MIX = auto()
    MIX_WITHOUT_REPEATS = auto()


class Switch(NamedTuple):
    """What turns a stage on, where that is more than one setting being set."""

    #: What to tell a user to set.
    setting: str
    is_on: Callable[[Project], object]


@dataclass(frozen=True)
class Unit:
    """What each job of a stage works on, such as a part or a shard."""

    wildcards: tuple[str, ...] = ()
    #: Those of all jobs that the config has, for these sources. It may wait for a checkpoint.
    names: Callable[[Project, Collection[str]], Iterable[Names]] = lambda project, sources: [()]
    #: Those of jobs that have all `user_files` and `libraries` between them, for a time before any checkpoint.
    stand_ins: Callable[[Project], Iterable[Names]] | None = None
    #: Why there is no such job, or nothing. It waits for the checkpoints without which the job cannot be judged.
    refusal: Callable[[Job], str] = lambda job: ""
    #: What a message says of the job beside its wildcards.
    detail: Callable[[Job], str] = lambda job: ""
    #: How a user gets shorter jobs.
    to_shorten: str = "Raise `--retries`, since each retry gets more time"
    #: The wildcards as the rule, the log and the files have them, where a trainer wants a spelling of its own.
    spelt: Callable[[Job], dict[str, str]] | None = None
    #: The inverse of `spelt`.
    unspelt: Callable[[Mapping[str, str]], Names] | None = None
    #: The values that those may have in a file's name.
    fields: Mapping[str, Wildcard] = field(default_factory=dict)

    @property
    def in_rule(self) -> list[str]:
        """The wildcards that its rules have."""
        return list(self.fields if self.spelt else self.wildcards)

    def names_in(self, wildcards: Mapping[str, str]) -> Names:
        """The names of the job that has these wildcards in its rule."""
        return self.unspelt(wildcards) if self.unspelt else tuple(wildcards[name] for name in self.wildcards)


ONCE = Unit()


@dataclass(frozen=True)
class Cost:
    """What a job takes. Its functions may read the ledgers of finished jobs."""

    #: The job's peak.
    memory_mb: Callable[[Job], float] = lambda job: BASE_MB
    #: Its time on a slow core. The workflow adds a margin.
    minutes: Callable[[Job], float] = lambda job: 1
    #: How many times faster a usual job is. `benchmarks/cluster.py` sets the two side by side.
    usual_speedup: Callable[[Job], float] = lambda job: 12
    #: False where a job has no buffers to shrink, so that its request may exceed the config's `memory_mb`.
    can_spill: bool = True
    #: What to tell a user whose job ran out of memory, in place of the advice to lower `memory_mb`.
    memory_advice: Callable[[Job], str] = lambda job: ""
    #: Whether it runs a user's function or a model. Those take any time, and may have work to do at exit.
    runs_foreign_code: Callable[[Project], bool] = _no
    #: The jobs that share out its work when it is out of date. It does itself whatever they have not done.
    helpers: Callable[[Job], Sequence[Job]] = _nothing
    #: By default the mix for an output, and the corpus for all before it.
    grows_with: Growth | None = None


@dataclass(frozen=True)
class WorkFiles:
    """How `corpusmill tidy` and the pool treat a stage."""

    #: The last stage that reads its work files, which `tidy` may then free. Without one they are kept.
    read_until: str = ""
    #: The stage whose job frees them unasked, unless they are in a pool. It has the same wildcards.
    freed_by: str = ""
    #: The stages among its needs whose files hold the text that its own point to. It is lost along with those.
    points_into: tuple[str, ...] = ()
    #: False where a job reads only ledgers and deliverables, so that it can run again after `tidy`.
    reads_any: bool = True
    #: True where its files or its ledger quote documents, so that a pool's entry goes once no folder links to it.
    quotes_documents: bool = False
    #: What tells two folders' jobs apart that have the same key and needs, and yet may differ.
    pool_key: Callable[[Job], Any] = lambda job: None


READS_NO_WORK_FILES = WorkFiles(reads_any=False)


@dataclass(frozen=True)
class Hooks:
    """What a stage does outside its jobs, whether it is on or not."""

    #: Brings its records up to date, before a real run judges them.
    settle: Callable[[Project], object] = _nothing
    #: Whether a finished job's files still serve, though its key has changed.
    still_fits: Callable[[Job, Ledger], bool] = _no
    #: Comes before the first job of a run, since Snakemake deletes a job's outputs before the job starts.
    prepare: Callable[[Project], object] = _nothing
    #: Comes when such a run ends, well or not, unless it is killed. Returns what to tell the user.
    conclude: Callable[[Project], Iterable[str]] = _nothing


@dataclass(frozen=True, eq=False)
class Stage:
    """One rule, script, log and ledger, all of its name."""

    name: str
    lifetime: Lifetime
    #: Its files by name, as patterns under `output_dir`. The first is the first output of its rule.
    writes: Mapping[str, str | File]
    each: Unit = ONCE
    #: The setting that turns it on, such as `outputs.megatron`. The settings of that section may fill its patterns.
    when: str | Switch = ""
    role: Role = Role.NEEDED
    #: The jobs that must finish first. When one of them changes, this one runs again.
    needs: Callable[[Job], Iterable[Job | Need]] = _nothing
    #: The files and folders of the user's own that a job reads.
    user_files: Callable[[Job], Sequence[Path]] = _nothing
    #: All else that shapes a job's files, as JSON values. No threads, memory or ledgers.
    key: Callable[[Job], Any] = lambda job: {}
    #: Raise it with any change that alters its files. A function of the key raises it for only some jobs.
    revision: int | Callable[[Any], int] = 1
    #: The distributions whose versions shape its files.
    libraries: Sequence[str] | Callable[[Job], Sequence[str]] = ()
    cost: Cost = Cost()
    work_files: WorkFiles = WorkFiles()
    #: Raises `UserError` for what can be known to fail before any job starts. It is called on every run.
    preflight: Callable[[Project], object] = _nothing
    #: Reads a finished job's deliverables back, and raises `UserError` unless they hold what its ledger says.
    verify: Callable[[Job], object] = _nothing
    #: What its finished jobs add to `report.json`. Mappings merge by key, and `warnings` add up.
    report: Callable[[Project, Sequence[Job]], Mapping[str, Any]] = lambda project, jobs: {}
    hooks: Hooks = Hooks()

    @cached_property
    def files(self) -> dict[str, File]:
        return {name: File(file) if isinstance(file, str) else file for name, file in self.writes.items()}

    def file_of_kind(self, kind: Kind) -> str:
        """The name in `writes` of its file of this kind. Empty if it has none."""
        return next((name for name, file in self.files.items() if file.kind is kind), "")

    @property
    def setting(self) -> str:
        return self.when if isinstance(self.when, str) else self.when.setting

    @property
    def off_message(self) -> str:
        return f"This config has no job of `{self.name}`. To get its files, set `{self.setting}`."

    @property
    def is_goal(self) -> bool:
        return Role.GOAL in self.role or self.lifetime in (Lifetime.OUTPUT, Lifetime.CLOSING)

    def is_on(self, project: Project) -> bool:
        if isinstance(self.when, Switch):
            return bool(self.when.is_on(project))
        return not self.when or bool(self._settings_on_the_way(project.config)[-1])

    def section(self, config: Section) -> Section:
        """The innermost section that `when` names."""
        return [found for found in self._settings_on_the_way(config) if isinstance(found, Section)][-1]

    def _settings_on_the_way(self, config: Section) -> list[Any]:
        found: list[Any] = [config]
        for name in self.setting.split("."):
            found.append(getattr(found[-1], name, None))
        return found
