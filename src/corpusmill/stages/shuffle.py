"""layout, scatter, gather, regroup and shard."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from corpusmill.base.facts import as_json
from corpusmill.base.paths import JobId
from corpusmill.base.units import BASE_MB, MB
from corpusmill.clean.facts import CleanFacts, ConcatenateFacts
from corpusmill.config.shards import HeldOutSettings, MixSettings
from corpusmill.corpus.accounts import Tally
from corpusmill.corpus.shards import SPLITS, number_of, split_of
from corpusmill.jobs.ledger import Ledger
from corpusmill.jobs.project import Project
from corpusmill.jobs.stage import Stage
from corpusmill.shuffle.facts import GatherFacts
from corpusmill.shuffle.rounds import SORTING_BYTES, round_count, useful_buffer
from corpusmill.stages.extract import largest_text
from corpusmill.stages.removal import LookupStage, RemoveStage
from corpusmill.stages.scores import scores_of

if TYPE_CHECKING:
    from corpusmill.shuffle.layout import Layout
    from corpusmill.shuffle.mixing import Mixture

#: What a document takes in memory beside its text and its other fields.
_ROW_BYTES = 300
#: A score in JSON, without its name.
_SCORE_BYTES = 25


def mixture_of(project: Project) -> "Mixture":
    from corpusmill.corpus.splits import Limits, limits_by_share
    from corpusmill.shuffle.mixing import Mixture

    facts, config = project.layout(), project.config
    epochs = {name: share.epochs for name, share in facts.sources.items()} | facts.drawn
    by_share = {name: limits_by_share(config, name) for name in config.sources}
    return Mixture(config, epochs, by_share | {name: Limits(*limits) for name, limits in facts.limits.items()})


def load_layout(project: Project) -> "Layout":
    from corpusmill.shuffle.layout import Layout

    return Layout.load(project.paths.layout, mixture_of(project))


def counted_sources(project: Project) -> list[str]:
    """Those whose tokens a budget has to know."""
    config = project.config
    return [name for name, source in config.sources.items() if source.is_trained_on and config.mix.budget_tokens]


def added_tokens(project: Project) -> int:
    """What the output that gives the report its token counts adds to each document."""
    outputs = project.config.outputs
    if outputs.megatron:
        return outputs.megatron.ends_documents + outputs.megatron.prepend_bos
    return 0 if outputs.with_tokens[:1] in (["bert"], ["electra"]) else 1


def shard_number(project: Project, shard: str) -> int:
    """Its place among the shards of all splits."""
    split = split_of(shard)
    earlier = SPLITS[: SPLITS.index(split)]
    return sum(project.layout().splits[each].shards for each in earlier) + number_of(shard)


def scattered_files(project: Project, gathered: Ledger | None = None) -> list[Path]:
    facts = (gathered or project.ledger(GatherStage.name)).facts(GatherFacts)
    return [project.paths.slices(JobId.parse(job)) for job in facts.scattered]


def files_for_shard(project: Project, job: JobId) -> list[Path]:
    (need,) = ShardStage().needs(project, job)
    return [project.paths.slices(need)] if need.stage == RegroupStage.name else scattered_files(project)


def field_sizes(project: Project, epochs: Mapping[str, float]) -> tuple[int, int]:
    """For `LayoutFacts`."""
    whole = largest = 0
    for source in project.config.sources:
        score_bytes = sum(len(name) + _SCORE_BYTES for name in scores_of(project, source))
        for part, rows in project.ledger("concatenate", source).facts(ConcatenateFacts).rows.items():
            facts = project.ledger("clean", source, part).facts(CleanFacts)
            whole += math.ceil(epochs[source] or 1) * (facts.field_bytes + rows * score_bytes)
            largest = max(largest, facts.largest_fields + score_bytes)
    return whole, largest


def rounds_of(project: Project, train: Tally, field_bytes: int, shards: int, width: int) -> int:
    """They suit a training shard. No deliverable depends on them, so they may follow `memory_mb`."""
    settings, buffer = project.config.shards, project.buffer_mb * MB
    if not settings.shuffle:
        return 1
    shard_bytes = (train.bytes + field_bytes + _ROW_BYTES * train.documents) / settings.count
    if width > 1:
        return round_count(shard_bytes, width, buffer)
    return round_count(shard_bytes, shards, min(buffer, project.config.part_bytes))


def buffer_bytes(project: Project, allowed: int) -> int:
    """For `scatter` and `regroup`."""
    layout = project.layout()
    if layout.bucket_width > 1:
        return allowed
    shard_bytes = layout.splits["train"].bytes // layout.splits["train"].shards
    return min(allowed, useful_buffer(len(layout.shards) * layout.rounds, shard_bytes))


def _moving_mb(project: Project, stored_bytes: float, documents: float, largest: float) -> float:
    """A buffer is joined and then cut up, and the largest document is copied several times on its own."""
    held = min(buffer_bytes(project, project.buffer_mb * MB) / MB, (1.2 * stored_bytes + _ROW_BYTES * documents) / MB)
    return BASE_MB + 3 * held + 5 * (largest + project.layout().largest_fields) / MB


def removal_key(removed: Tally | None) -> dict[str, Any]:
    """A job's own share of what `remove` takes, so that a longer list runs it again only if that grows."""
    return {"without": [removed.documents, f"{removed.digest:x}"]} if removed else {}


class LayoutStage(Stage):
    name = "layout"
    revision = 2

    def needs(self, project: Project, job: JobId) -> Sequence[JobId]:
        return [JobId("dedup"), *(JobId("count_tokens", (source,)) for source in counted_sources(project))]

    def settings(self, project: Project, job: JobId) -> Any:
        config = project.config
        sources = [[name, source.values(MixSettings, HeldOutSettings)] for name, source in config.sources.items()]
        values = {"seed": config.seed, "shards": config.shards.key(), "mix": config.mix.values(), "sources": sources}
        return values | ({"added_tokens": added_tokens(project)} if config.mix.budget_tokens else {})

    def memory_mb(self, project: Project, job: JobId) -> float:
        counts = filter(Path.exists, map(project.paths.token_counts, counted_sources(project)))
        return BASE_MB + 0.05 * project.config.shards.count + 2 * sum(file.stat().st_size for file in counts) / MB

    def minutes(self, project: Project, job: JobId) -> float:
        return sum(account.read.documents for account in project.ledger("dedup").accounts.values()) / 10e6

    def report(self, project: Project, ledgers: Sequence[Ledger]) -> Mapping[str, Any]:
        facts = project.drawn()
        return {"sources": as_json(facts.sources), "splits": as_json(facts.splits), "shards": as_json(facts.shards)}


class ScatterStage(Stage):
    name = "scatter"
    revision = 2
    caution = 9
    wildcards = ("source", "part")
    read_until = "verify"
    reused_mb = 33  # The most that glibc allows.

    def needs(self, project: Project, job: JobId) -> Sequence[JobId]:
        return [JobId("layout"), JobId("clean", job.names)]

    def memory_mb(self, project: Project, job: JobId) -> float:
        largest = max(project.layout().largest, largest_text(project, *job.names)[0] * MB)
        return _moving_mb(project, *self._load(project, job), largest)

    def minutes(self, project: Project, job: JobId) -> float:
        return self._load(project, job)[0] / (1000 * MB)

    def _load(self, project: Project, job: JobId) -> tuple[float, float]:
        source = job.names[0]
        ledger = project.ledger("clean", *job.names)
        kept, fields = ledger.account(source).kept, ledger.facts(CleanFacts).field_bytes
        copies = math.ceil(project.layout().sources[source].epochs or 1)
        return copies * (kept.bytes + fields), copies * kept.documents


class GatherStage(Stage):
    """The barrier that keeps the graph's edges at parts + shards."""

    name = "gather"

    def needs(self, project: Project, job: JobId) -> Sequence[JobId]:
        return [JobId("layout"), *project.each_part("scatter")]

    def holders(self, ledger: Ledger) -> Sequence[JobId]:
        return [job for job in map(JobId.parse, ledger.needs) if job.stage == ScatterStage.name]

    def listing(self, project: Project, job: JobId) -> Path:
        return project.paths.slice_listing

    def listed(self, project: Project, ledger: Ledger) -> str:
        return "".join(f"{project.paths.name_of(file)}\n" for file in scattered_files(project, ledger))

    def has_listed_files(self, project: Project, ledger: Ledger) -> bool:
        return all(file.exists() for file in scattered_files(project, ledger))


class RegroupStage(Stage):
    name = "regroup"
    caution = 15
    wildcards = ("bucket",)
    read_until = "verify"

    def needs(self, project: Project, job: JobId) -> Sequence[JobId]:
        return [JobId("gather")]

    def memory_mb(self, project: Project, job: JobId) -> float:
        return _moving_mb(project, math.inf, 0, project.layout().largest)

    def minutes(self, project: Project, job: JobId) -> float:
        layout = project.layout()
        return layout.bucket_width * layout.shards["train_00000"].bytes / (500 * MB)


class ShardStage(Stage):
    name = "shard"
    wildcards = ("shard",)
    read_until = "verify"
    follows_removals = True

    def settings(self, project: Project, job: JobId) -> Any:
        return removal_key(project.removals().shards.get(job.names[0]))

    def targets(self, project: Project) -> Sequence[JobId]:
        return [JobId(self.name, (shard,)) for shard in project.shards()]

    def needs(self, project: Project, job: JobId) -> Sequence[JobId]:
        width = project.layout().bucket_width
        if width == 1:
            return [JobId("gather")]
        return [JobId("regroup", (str(shard_number(project, job.names[0]) // width),))]

    def memory_mb(self, project: Project, job: JobId) -> float:
        """It holds the table of its slices. Those from before format 4 have to be read."""
        largest = project.shards()[job.names[0]].largest + project.layout().largest_fields
        removed = project.paths.removed.stat().st_size if project.config.remove else 0
        return BASE_MB + (2 * largest + 4 * removed) / MB

    def holders(self, ledger: Ledger) -> Sequence[JobId]:
        return list(map(JobId.parse, ledger.needs)) if ledger.version >= 4 else []

    def minutes(self, project: Project, job: JobId) -> float:
        return project.shards()[job.names[0]].bytes / (5000 * MB)


def reading_mb(project: Project, shard: str) -> float:
    """What reading a shard in order adds to a job, beside the text of its largest document."""
    size, layout = project.shards()[shard], project.layout()
    stored = size.bytes + _ROW_BYTES * size.documents + min(layout.field_bytes, size.documents * layout.largest_fields)
    return (3 * min(SORTING_BYTES, 1.5 * stored / layout.rounds) + 4 * layout.largest_fields) / MB


STAGES: list[Stage] = [
    LayoutStage(),
    LookupStage(),
    RemoveStage(),
    ScatterStage(),
    GatherStage(),
    RegroupStage(),
    ShardStage(),
]
