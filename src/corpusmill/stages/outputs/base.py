"""What the stages of all outputs share."""

from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar, Generic, TypeVar, cast

from corpusmill.base.paths import JobId
from corpusmill.base.settings import Section
from corpusmill.base.units import BASE_MB, MB
from corpusmill.corpus.shards import SPLITS, number_of, split_of
from corpusmill.jobs.ledger import Ledger
from corpusmill.jobs.project import Project
from corpusmill.jobs.stage import Stage
from corpusmill.stages import tokenizer

Options = TypeVar("Options", bound=Section)


class OutputStage(Stage, Generic[Options]):
    """A stage that runs when the config has the section `outputs.<output>`."""

    output: ClassVar[str]
    #: The settings of that section that leave this stage's files as they are.
    indifferent_to: ClassVar[tuple[str, ...]] = ()
    #: Too small to be worth a cluster job.
    is_trivial: ClassVar[bool] = False

    def options(self, project: Project) -> Options:
        return cast(Options, getattr(project.config.outputs, self.output))

    def is_on(self, project: Project) -> bool:
        return getattr(project.config.outputs, self.output) is not None

    def fixed_names(self, project: Project) -> Sequence[str]:
        """Deliverables whose names follow from the wildcards, so that users can ask Snakemake for them."""
        return ()

    def jobs(self, project: Project) -> Sequence[tuple[str, ...]]:
        """The wildcards of each job."""
        return [()]

    def targets(self, project: Project) -> Sequence[JobId]:
        return [JobId(self.name, names) for names in self.jobs(project)] if self.is_on(project) else []

    def settings(self, project: Project, job: JobId) -> Any:
        return self.options(project).model_dump(mode="json", exclude=set(self.indifferent_to))

    def folder(self, project: Project) -> Path:
        """Absolute, for the lines that users paste into a trainer."""
        return project.paths.deliverable(self.output).resolve()


class ShardOutput(OutputStage[Options]):
    """One job per shard."""

    wildcards = ("shard",)
    #: Text that a slow core gets through in a minute.
    mb_per_minute: ClassVar[float] = 500
    #: Copies of the largest document, in one form or another, that a job holds at its peak.
    copies: ClassVar[float] = 3

    def jobs(self, project: Project) -> Sequence[tuple[str, ...]]:
        return [(shard,) for shard in project.shards()]

    def needs(self, project: Project, job: JobId) -> Sequence[JobId]:
        return [JobId("shard", job.names)]

    def memory_mb(self, project: Project, job: JobId) -> float:
        return BASE_MB + self.copies * project.shards()[job.names[0]]["largest"] / MB

    def minutes(self, project: Project, job: JobId) -> float:
        return 1 + project.shards()[job.names[0]]["bytes"] / MB / self.mb_per_minute

    def figures(self, project: Project, ledgers: Sequence[Ledger]) -> dict[str, Any]:
        """The report's `outputs.<output>`."""
        return {"documents": sum(documents_in(ledger) for ledger in ledgers)}

    def report(self, project: Project, ledgers: Sequence[Ledger]) -> Mapping[str, Any]:
        if not ledgers:
            return {}
        return {"outputs": {self.output: {"shards": len(ledgers)} | self.figures(project, ledgers)}}


class TokenOutput(ShardOutput[Options]):
    """One job per shard that reads it through `encode_shard`."""

    copies = 4
    mb_per_minute = 20  # The reference library's pace, which some tokenizers are left with.

    def check_width(self, project: Project, vocab_size: int) -> None:
        """Raise `UserError` if the format cannot hold so many ids."""

    def check(self, project: Project) -> None:
        # The size of a loaded vocabulary is known only to the jobs, which check it themselves.
        if self.is_on(project) and not project.config.tokenizer.load:
            self.check_width(project, project.config.tokenizer.vocab_size)

    def needs(self, project: Project, job: JobId) -> Sequence[JobId]:
        return [*super().needs(project, job), tokenizer.tokenizer_job(project)]

    def memory_mb(self, project: Project, job: JobId) -> float:
        return super().memory_mb(project, job) + tokenizer.encoder_mb(project)

    def figures(self, project: Project, ledgers: Sequence[Ledger]) -> dict[str, Any]:
        return super().figures(project, ledgers) | {"tokens": noted(ledgers, "tokens")}

    def report(self, project: Project, ledgers: Sequence[Ledger]) -> Mapping[str, Any]:
        report = dict(super().report(project, ledgers))
        if ledgers and self.output == project.config.outputs.with_tokens[0]:
            by_source: Counter[str] = Counter()
            for ledger in of_split(ledgers, "train"):
                by_source.update(ledger.notes["tokens_by_source"])
            report["splits"] = {split: {"tokens": noted(of_split(ledgers, split), "tokens")} for split in SPLITS}
            report["sources"] = {source: {"tokens": by_source[source]} for source in project.config.sources}
        return report


class SplitOutput(OutputStage[Options]):
    """One job per split that has shards, joining what the stage `joins` wrote for them."""

    wildcards = ("split",)
    joins: ClassVar[str]

    def jobs(self, project: Project) -> Sequence[tuple[str, ...]]:
        return [(split,) for split in SPLITS if project.shards(split)]

    def needs(self, project: Project, job: JobId) -> Sequence[JobId]:
        return [JobId(self.joins, (shard,)) for shard in project.shards(job.names[0])]

    def minutes(self, project: Project, job: JobId) -> float:
        return 1 + sum(shard["bytes"] for shard in project.shards(job.names[0]).values()) / MB / 3000


def documents_in(ledger: Ledger) -> int:
    return sum(account.read.documents for account in ledger.accounts.values())


def noted(ledgers: Sequence[Ledger], note: str) -> int:
    return sum(ledger.notes[note] for ledger in ledgers)


def of_split(ledgers: Sequence[Ledger], split: str) -> list[Ledger]:
    return [ledger for ledger in ledgers if split_of(JobId.parse(ledger.job).names[0]) == split]


def written(project: Project, ledger: Ledger, suffix: str = "") -> Path:
    """The one file with this ending that a job wrote."""
    (name,) = (name for name in ledger.files if name.endswith(suffix))
    return project.paths.root / name


def nvidia_name(dataset: str, shard: str) -> str:
    """NVIDIA's scripts know two splits, by `training` and `test` in the name, so both held-out splits have `test`."""
    split = {"train": "training", "valid": "valid_test", "test": "test"}[split_of(shard)]
    return f"{dataset}_{split}_{number_of(shard)}"
