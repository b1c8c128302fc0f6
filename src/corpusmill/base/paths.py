"""Every path under `output_dir`."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple


class JobId(NamedTuple):
    """A stage and the values of its wildcards, such as `JobId("clean", ("wiki", "3fa2"))`."""

    stage: str
    names: tuple[str, ...] = ()

    def __str__(self) -> str:
        return "/".join((self.stage, *self.names))

    @classmethod
    def parse(cls, text: str) -> "JobId":
        stage, *names = text.split("/")
        return cls(stage, tuple(names))


@dataclass(frozen=True)
class Paths:
    root: Path

    def deliverable(self, *names: str) -> Path:
        """A file or folder that users take away."""
        return self.root.joinpath(*names)

    def work(self, stage: str, *names: str, suffix: str = "") -> Path:
        """An intermediate file or folder of a stage: `work/<stage>/<names><suffix>`."""
        return self.root / "work" / ("/".join((stage, *names)) + suffix)

    def part(self, stage: str, source: str, part: str) -> Path:
        """A part as `extract` or `clean` wrote it."""
        return self.work(stage, source, part, suffix=".parquet")

    def index(self, source: str) -> Path:
        return self.work("concatenate", source, suffix=".index")

    def verdicts(self, source: str) -> Path:
        return self.work("dedup", source, suffix=".verdicts")

    def shard(self, shard: str) -> Path:
        return self.work("shard", shard, suffix=".parquet")

    def ledger(self, job: JobId) -> Path:
        return self.ledgers / f"{job}.json"

    def state(self, job: JobId) -> Path:
        """Exists while a job runs, and after it failed."""
        return self.states / f"{job}.json"

    def scratch(self, job: JobId) -> Path:
        return self.scratches / f"{job}.tmp"

    def log(self, job: JobId) -> Path:
        return self.root / "logs" / f"{job}.log"

    @property
    def tokenizer(self) -> Path:
        return self.deliverable("tokenizer")

    @property
    def layout(self) -> Path:
        return self.work("layout", suffix=".npz")

    @property
    def report(self) -> Path:
        return self.deliverable("report.json")

    @property
    def manifest(self) -> Path:
        return self.deliverable("SHA256SUMS")

    @property
    def ledgers(self) -> Path:
        return self.work("ledgers")

    @property
    def retired(self) -> Path:
        """Ledgers that no longer count. They name the files that `verify` may have to remove."""
        return self.work("retired")

    @property
    def states(self) -> Path:
        return self.work("states")

    @property
    def scratches(self) -> Path:
        return self.work("scratch")

    @property
    def configs(self) -> Path:
        """The checked configs that runs started with."""
        return self.work("configs")

    @property
    def lock(self) -> Path:
        return self.work("lock")

    @property
    def submitted(self) -> Path:
        """Exists if the latest run sent its jobs to SLURM."""
        return self.work("submitted")
