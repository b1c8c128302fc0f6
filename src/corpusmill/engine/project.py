"""A config and its stages, together with what their jobs have recorded so far."""

import copy
from collections.abc import Callable, Hashable, Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar, cast

from corpusmill.base.hashes import sha256_of
from corpusmill.base.units import BASE_MB
from corpusmill.config import Config
from corpusmill.engine import saved_configs, upgrade
from corpusmill.engine.job import Job
from corpusmill.engine.ledger import Ledger
from corpusmill.engine.paths import JobId, Paths
from corpusmill.engine.stage import Lifetime, Stage

T = TypeVar("T")


class Project:
    def __init__(self, config: Config, stages: Mapping[str, Stage]) -> None:
        """Take a checked config, and the stages in an order in which each follows those that it needs."""
        self.config, self.stages = config, stages
        self.paths = Paths(Path(config.output_dir).expanduser(), stages)
        #: Why nothing in the folder may change before the config says more. Empty where it may.
        self.open_question = ""
        #: Called before a checkpoint's ledger is read. The workflow raises here while that job has yet to run.
        self.wait_for: Callable[[JobId], object] = lambda job: None
        #: Ledgers that `corpus_dir` offers, and that the folder has yet to take.
        self.offered: Mapping[JobId, Ledger] = {}
        #: True in a job of a run, which reads the copies that the run made at its start.
        self.is_in_run = False
        self._remembered: dict[Hashable, Any] = {}

    @classmethod
    def reopen(cls, frozen: Path, stages: Mapping[str, Stage], **changes: Any) -> "Project":
        """The project of a config that any release has saved, which is checked again."""
        return cls(Config.model_validate(upgrade.saved_config(saved_configs.read(frozen)) | changes), stages)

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
        """Compute once per process what many jobs' declarations share, such as a source's files."""
        if key not in self._remembered:
            self._remembered[key] = compute()
        return cast(T, self._remembered[key])

    def checksum(self, path: Path) -> str:
        """The SHA-256 of one of the user's files."""
        return self.remember(("sha256", path), lambda: sha256_of(path))

    def job(self, stage: str, /, **wildcards: str) -> Job:
        """The job with these wildcards. Any that its stage lacks are passed over."""
        declared = self.stages[stage]
        return Job(self, declared, tuple(wildcards[name] for name in declared.each.wildcards))

    def job_in_rule(self, stage: str, wildcards: Mapping[str, str]) -> Job:
        """The job that has these wildcards in its rule, which may spell them as a trainer does."""
        return Job(self, self.stages[stage], self.stages[stage].each.names_in(wildcards))

    def job_named(self, name: JobId | str) -> Job:
        """The job of a name such as `clean/wiki/3fa2`."""
        stage, names = JobId.parse(name) if isinstance(name, str) else name
        return Job(self, self.stages[stage], names)

    def jobs(self, stage: str, source: str = "") -> list[Job]:
        """All jobs that the config has of a stage, or those for one source. It may wait for a checkpoint."""
        declared = self.stages[stage]
        names = declared.each.names(self, [source] if source else self.config.sources) if declared.is_on(self) else ()
        return [Job(self, declared, each) for each in names]

    def stand_ins(self) -> Iterator[Job]:
        """Jobs that have the `user_files` and `libraries` of all that will run. No checkpoint is waited for."""
        for stage in filter(lambda stage: stage.is_on(self), self.stages.values()):
            names = stage.each.stand_ins(self) if stage.each.stand_ins else [("",) * len(stage.each.wildcards)]
            yield from (Job(self, stage, each) for each in names)

    def corpus_ends(self) -> list[Job]:
        """The last jobs of the corpus, which need all its others."""
        return self.jobs(self.paths.stages_of(Lifetime.CORPUS)[-1].name)

    def ledger_path(self, job: JobId) -> Path:
        """`Paths.ledger`, remembered, since a large graph asks for a checkpoint's several times for each job."""
        return self.remember(("ledger path", job), lambda: self.paths.ledger(job))

    def ledger(self, stage: str, *names: str) -> Ledger:
        """A finished job's ledger, to read only. Raises `FileNotFoundError` for any other job."""
        job = JobId(stage, names)
        if job in self.offered:
            return self.offered[job]
        path = self.ledger_path(job)
        status = path.stat()
        return self.remember((job, status.st_mtime_ns, status.st_ino), lambda: Ledger.read(path))

    @property
    def buffer_mb(self) -> int:
        """What a job may hold before it spills. Working on a buffer takes up to three times its size."""
        return max(16, min(256, (self.config.memory_mb - BASE_MB) // 6))
