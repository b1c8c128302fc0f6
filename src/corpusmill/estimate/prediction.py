"""What `corpusmill estimate` answers."""

from dataclasses import dataclass

from corpusmill.base.messages import table
from corpusmill.base.units import duration, size


@dataclass(frozen=True)
class SourcePrediction:
    #: The share of its records that was tried. At 1, its counts are not estimates.
    sampled: float
    read: int
    kept: int
    dropped: dict[str, int]
    #: Of the kept documents, once each.
    text_bytes: int
    epochs: float
    #: In all splits, with repeats. `None` without a token output.
    tokens: int | None
    #: What the report calls a source's `tokens`.
    train_tokens: int | None


@dataclass(frozen=True)
class StagePrediction:
    jobs: int
    cpu_seconds: float
    #: What its largest job will request.
    memory_mb: int
    disk_bytes: int


@dataclass(frozen=True)
class Prediction:
    sources: dict[str, SourcePrediction]
    stages: dict[str, StagePrediction]
    #: In all shards, with repeats.
    documents: int
    tokens: int | None
    #: All that the output folder will hold, and the part of it that is not work files.
    disk_bytes: int
    deliverable_bytes: int
    free_bytes: int
    memory_mb: int
    core_hours: float
    warnings: list[str]
    #: Those of the warnings that will stop the run.
    stops: list[str]

    def lines(self) -> list[str]:
        sources = [("source", "sampled", "read", "kept", "text", "epochs", "training tokens", "dropped")]
        for name, source in self.sources.items():
            tokens = "-" if source.train_tokens is None else f"{source.train_tokens:,}"
            dropped = ", ".join(f"{reason} {count:,}" for reason, count in source.dropped.items())
            counts = (f"{source.read:,}", f"{source.kept:,}", size(source.text_bytes), f"{source.epochs:.3g}", tokens)
            sources.append((name, f"{100 * source.sampled:.3g}%", *counts, dropped))
        stages = [("stage", "jobs", "CPU", "memory", "disk", "")]
        for name, stage in self.stages.items():
            costs = (duration(stage.cpu_seconds), f"{stage.memory_mb:,} MB", size(stage.disk_bytes))
            stages.append((name, f"{stage.jobs:,}", *costs, ""))
        training = sum(source.train_tokens or 0 for source in self.sources.values())
        all_tokens = "" if self.tokens is None else f", {self.tokens:,} tokens, of which {training:,} are for training"
        totals = [
            f"Shards:  {self.documents:,} documents{all_tokens}",
            f"Disk:    {size(self.disk_bytes)}, of which {size(self.deliverable_bytes)} are results and the rest work "
            f"files; {size(self.free_bytes)} are free",
            f"Memory:  up to {self.memory_mb:,} MB for a job",
            f"CPU:     {self.core_hours:,.2f} core-hours ({duration(self.core_hours * 3600)} on one core here)",
        ]
        if any(source.sampled < 1 for source in self.sources.values()):
            totals.append("A sample rarely holds both copies of a duplicate, so dedup may drop more than is shown.")
        warnings = [f"Warning: {warning}" for warning in self.warnings if warning not in self.stops]
        stops = [f"The run would stop. {stop}" for stop in self.stops]
        return [*table(sources), "", *table(stages), "", *totals, *warnings, *stops]
