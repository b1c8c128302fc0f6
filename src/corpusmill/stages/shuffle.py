"""layout, scatter, gather, regroup and shard."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from corpusmill.base.paths import JobId
from corpusmill.base.units import BASE_MB, MB
from corpusmill.config.shards import MixSettings
from corpusmill.jobs.job import buffer_mb
from corpusmill.jobs.ledger import Ledger
from corpusmill.jobs.project import Project
from corpusmill.jobs.stage import Stage

#: Past this many slices, one for each shard in each 64 MB of text, documents travel through buckets of shards.
MAX_SLICES = 2_000_000
#: What a document takes in memory beside its text.
_ROW_BYTES = 300


def bucket_width(text_bytes: int, shards: int) -> int:
    return math.isqrt(shards) if text_bytes // (64 * MB) * shards > MAX_SLICES else 1


def planned_width(project: Project) -> int:
    project.wait_for(JobId("layout"))
    return int(project.ledger("layout").notes["bucket_width"])


def scatter_jobs(project: Project) -> list[JobId]:
    # The layout follows every plan, so it is the only checkpoint to wait for.
    project.wait_for(JobId("layout"))
    parts = {source: project.ledger("plan", source).notes["parts"] for source in project.config.sources}
    return [JobId("scatter", (source, part)) for source, names in parts.items() for part in names]


def shard_number(project: Project, shard: str) -> int:
    shards = project.shards()
    return project.remember(("numbers", id(shards)), lambda: {name: at for at, name in enumerate(shards)})[shard]


def slices_of(project: Project, job: JobId) -> Path:
    return project.paths.work(job.stage, *job.names, suffix=".slices")


def scattered_files(project: Project) -> list[Path]:
    return [slices_of(project, JobId.parse(job)) for job in project.ledger("gather").notes["scattered"]]


def files_for_shard(project: Project, job: JobId) -> list[Path]:
    (need,) = ShardStage().needs(project, job)
    return [slices_of(project, need)] if need.stage == RegroupStage.name else scattered_files(project)


def _moving_mb(project: Project, text_bytes: float, documents: float, largest: float) -> float:
    """A buffer is joined and then cut up, and the largest document is copied several times on its own."""
    held = min(buffer_mb(project), (1.2 * text_bytes + _ROW_BYTES * documents) / MB)
    return BASE_MB + 3 * held + 5 * largest / MB


class LayoutStage(Stage):
    name = "layout"

    def needs(self, project: Project, job: JobId) -> Sequence[JobId]:
        return [JobId("dedup")]

    def settings(self, project: Project, job: JobId) -> Any:
        config = project.config
        sources = [[name, source.values(MixSettings)] for name, source in config.sources.items()]
        return {"seed": config.seed, "shards": config.shards.values(), "mix": config.mix.values(), "sources": sources}

    def memory_mb(self, project: Project, job: JobId) -> float:
        return BASE_MB + 0.05 * project.config.shards.count

    def minutes(self, project: Project, job: JobId) -> float:
        return sum(account.read.documents for account in project.ledger("dedup").accounts.values()) / 10e6

    def report(self, project: Project, ledgers: Sequence[Ledger]) -> Mapping[str, Any]:
        notes = ledgers[0].notes
        return {"sources": notes["sources"], "splits": notes["splits"], "shards": notes["shards"]}


class ScatterStage(Stage):
    name = "scatter"
    wildcards = ("source", "part")
    read_until = "shard"

    def needs(self, project: Project, job: JobId) -> Sequence[JobId]:
        return [JobId("layout"), JobId("clean", job.names)]

    def memory_mb(self, project: Project, job: JobId) -> float:
        return _moving_mb(project, *self._load(project, job), project.ledger("layout").notes["largest"])

    def minutes(self, project: Project, job: JobId) -> float:
        return self._load(project, job)[0] / (1000 * MB)

    def _load(self, project: Project, job: JobId) -> tuple[float, float]:
        source = job.names[0]
        kept = project.ledger("clean", *job.names).account(source).kept
        copies = math.ceil(project.ledger("layout").notes["sources"][source]["epochs"])
        return copies * kept.bytes, copies * kept.documents


class GatherStage(Stage):
    """The barrier that keeps the graph's edges at parts + shards."""

    name = "gather"

    def needs(self, project: Project, job: JobId) -> Sequence[JobId]:
        return [JobId("layout"), *scatter_jobs(project)]


class RegroupStage(Stage):
    name = "regroup"
    wildcards = ("bucket",)
    read_until = "shard"

    def needs(self, project: Project, job: JobId) -> Sequence[JobId]:
        return [JobId("gather")]

    def memory_mb(self, project: Project, job: JobId) -> float:
        return _moving_mb(project, math.inf, 0, project.ledger("layout").notes["largest"])

    def minutes(self, project: Project, job: JobId) -> float:
        notes = project.ledger("layout").notes
        return float(notes["bucket_width"] * notes["shards"]["train_00000"]["bytes"] / (500 * MB))


class ShardStage(Stage):
    name = "shard"
    wildcards = ("shard",)
    read_until = "verify"

    def targets(self, project: Project) -> Sequence[JobId]:
        return [JobId(self.name, (shard,)) for shard in project.shards()]

    def needs(self, project: Project, job: JobId) -> Sequence[JobId]:
        width = planned_width(project)
        if width == 1:
            return [JobId("gather")]
        return [JobId("regroup", (str(shard_number(project, job.names[0]) // width),))]

    def memory_mb(self, project: Project, job: JobId) -> float:
        size = project.ledger("layout").notes["shards"][job.names[0]]
        return _moving_mb(project, size["bytes"], size["documents"], size["largest"])

    def minutes(self, project: Project, job: JobId) -> float:
        return float(project.ledger("layout").notes["shards"][job.names[0]]["bytes"] / (500 * MB))


STAGES: list[Stage] = [LayoutStage(), ScatterStage(), GatherStage(), RegroupStage(), ShardStage()]
