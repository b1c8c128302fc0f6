"""A config together with what its jobs have recorded so far."""

import copy
from collections.abc import Callable, Hashable, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar, cast

from corpusmill.base.hashes import sha256_of
from corpusmill.base.paths import JobId, Paths
from corpusmill.base.units import BASE_MB
from corpusmill.config import Config
from corpusmill.corpus.accounts import Account
from corpusmill.corpus.shards import ShardSize, split_of
from corpusmill.jobs import saved_configs
from corpusmill.jobs.ledger import Ledger
from corpusmill.jobs.split_choice import split_question, with_split_stated
from corpusmill.reading.facts import PlanFacts
from corpusmill.shuffle.facts import LayoutFacts, RemoveFacts

T = TypeVar("T")
_NO_REMOVALS = RemoveFacts({}, {}, {}, 0, 0, [])


class Project:
    def __init__(self, config: Config) -> None:
        self.paths = Paths(Path(config.output_dir).expanduser())
        self.config = with_split_stated(config, self.paths)
        #: Why nothing in the folder may change before the config says more. Empty where it may.
        self.open_question = split_question(self.paths) if self.config != config else ""
        #: Called before a checkpoint's ledger is read. The workflow raises here while that job has yet to run.
        self.wait_for: Callable[[JobId], object] = lambda job: None
        #: Ledgers that `corpus_dir` offers, and that the folder has yet to take.
        self.offered: Mapping[JobId, Ledger] = {}
        #: True in a job of a run, which reads the copies that the run made at its start.
        self.is_in_run = False
        self._remembered: dict[Hashable, Any] = {}

    @classmethod
    def thaw(cls, frozen: Path) -> "Project":
        """From the file that this run's `freeze` wrote. A file by any other name is checked first."""
        if not saved_configs.is_frozen(frozen):
            return cls.reopen(frozen)
        project = cls(Config.restored(saved_configs.with_secrets(frozen)))
        project.is_in_run = True
        return project

    @classmethod
    def reopen(cls, frozen: Path, **changes: Any) -> "Project":
        """The same for a file that any release may have written, which is checked again."""
        return cls(Config.model_validate(saved_configs.read(frozen) | changes))

    @cached_property
    def frozen_path(self) -> Path:
        return saved_configs.place_of(self.paths, self.config.given())

    def freeze(self) -> None:
        """Save the checked config, so that no later edit reaches the jobs of this run."""
        saved_configs.strip_secrets(self.paths)
        saved_configs.save(self.paths, self.config.given())

    def with_checkpoints(self, wait_for: Callable[[JobId], object]) -> "Project":
        """The same project, with another way to wait for a checkpoint."""
        other = copy.copy(self)
        other.wait_for = wait_for
        return other

    def remember(self, key: Hashable, compute: Callable[[], T]) -> T:
        """Compute once per process what many jobs' declarations share, such as a listing of files."""
        if key not in self._remembered:
            self._remembered[key] = compute()
        return cast(T, self._remembered[key])

    def checksum(self, path: Path) -> str:
        """Of one of the user's files."""
        return self.remember(("sha256", path), lambda: sha256_of(path))

    def ledger(self, stage: str, *names: str) -> Ledger:
        """A finished job's ledger, to read only. Raises `FileNotFoundError` for any other job."""
        job = JobId(stage, names)
        if job in self.offered:
            return self.offered[job]
        path = self.remember(("ledger path", job), lambda: self.paths.ledger(job))
        status = path.stat()
        return self.remember((job, status.st_mtime_ns, status.st_ino), lambda: Ledger.read(path))

    def plan(self, source: str) -> PlanFacts:
        self.wait_for(JobId("plan", (source,)))
        return self.ledger("plan", source).facts(PlanFacts)

    def parts(self, source: str) -> dict[str, int]:
        """A source's parts in reading order, each with its estimated bytes when uncompressed."""
        plan = self.plan(source)
        if plan.shares_templates:  # They are in the key of `extract`.
            self.wait_for(JobId("templates", (source,)))
        return plan.parts

    def each_part(self, stage: str) -> list[JobId]:
        """A stage's jobs for the parts of all sources."""
        parts = {source: self.parts(source) for source in self.config.sources}
        return [JobId(stage, (source, part)) for source, names in parts.items() for part in names]

    def layout(self) -> LayoutFacts:
        self.wait_for(JobId("layout"))
        return self.ledger("layout").facts(LayoutFacts)

    def removals(self) -> RemoveFacts:
        if not self.config.remove:
            return _NO_REMOVALS
        self.wait_for(JobId("remove"))
        return self.ledger("remove").facts(RemoveFacts)

    def drawn(self) -> LayoutFacts:
        """The layout without what `remove` takes."""
        layout, removals = self.layout(), self.removals()
        if not removals.shards:
            return layout
        return self.remember((id(layout), id(removals)), lambda: layout.without(removals.shards, removals.train_bytes))

    def drawn_accounts(self) -> dict[str, Account]:
        """By source: what the shards hold, as `kept` and `repeated`."""
        return self.ledger("remove" if self.config.remove else "layout").accounts

    def shards(self, split: str | None = None) -> dict[str, ShardSize]:
        """By name, such as `train_00000`."""
        shards = self.drawn().shards
        if split is None:
            return shards
        # The ledgers are remembered for good, so their ids stay distinct.
        return self.remember(
            (id(shards), split), lambda: {name: size for name, size in shards.items() if split_of(name) == split}
        )

    @property
    def buffer_mb(self) -> int:
        """What a job may hold before it spills. Working on a buffer takes up to three times its size."""
        return max(16, min(256, (self.config.memory_mb - BASE_MB) // 6))
