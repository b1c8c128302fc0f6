"""The outputs that hold text, and need no tokenizer."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from corpusmill.base.paths import JobId
from corpusmill.base.units import MB
from corpusmill.config.outputs import Jsonl, Text
from corpusmill.jobs.claims import Claim
from corpusmill.jobs.ledger import Ledger
from corpusmill.jobs.project import Project
from corpusmill.outputs.facts import DocumentFacts, TextFacts
from corpusmill.outputs.meta_fields import MetaFields
from corpusmill.stages.outputs.base import (
    NVIDIA,
    PLAIN,
    OutputStage,
    ShardOutput,
    Spelling,
    SpeltOutput,
    one_or_all,
    written,
)


def meta_figures(ledgers: Sequence[Ledger]) -> dict[str, Any]:
    """The fields of `meta` in all of these shards, unless an earlier release wrote one and recorded none."""
    fields = MetaFields()
    for ledger in ledgers:
        if (recorded := ledger.facts(DocumentFacts).meta_fields) is None:
            return {}
        fields.update(recorded)
    return {"meta_fields": fields.by_source()}


class JsonlStage(ShardOutput[Jsonl]):
    name = output = "jsonl"

    def memory_mb(self, project: Project, job: JobId) -> float:
        return super().memory_mb(project, job) + self.copies * project.layout().largest_fields / MB

    def claims(self, project: Project) -> Sequence[Claim]:
        return [("jsonl", PLAIN.files(project, "", ".jsonl"))]

    def verify(self, project: Project, ledger: Ledger) -> None:
        from corpusmill.outputs.jsonl import check_documents

        (account,) = ledger.accounts.values()
        check_documents(written(project, ledger), account.read)

    def figures(self, project: Project, ledgers: Sequence[Ledger]) -> dict[str, Any]:
        files = one_or_all([str(self.folder(run) / "train_*.jsonl") for run in self.runs(project)])
        usage = [f"datasets.load_dataset('json', data_files={files!r})"]
        return super().figures(project, ledgers) | meta_figures(ledgers) | {"usage": usage}


class TextStage(SpeltOutput[Text]):
    name = output = "text"
    revision = 2
    indifferent_to = ("joined",)
    mb_per_minute = 200

    def spelling(self, project: Project) -> Spelling:
        return NVIDIA if self.options(project).names == "nvidia" else PLAIN

    def file(self, project: Project, shard: str) -> Path:
        return project.paths.deliverable(
            "text", f"{self.options(project).prefix}{self.spelling(project).name(shard)}.txt"
        )

    def claims(self, project: Project) -> Sequence[Claim]:
        return [("text", self.spelling(project).files(project, self.options(project).prefix, ".txt"))]

    def verify(self, project: Project, ledger: Ledger) -> None:
        from corpusmill.outputs.lines import check_lines

        (account,) = ledger.accounts.values()
        documents = account.kept.documents
        check_lines(written(project, ledger), ledger.facts(TextFacts).sentences + documents, documents)

    def figures(self, project: Project, ledgers: Sequence[Ledger]) -> dict[str, Any]:
        sentences = sum(ledger.facts(TextFacts).sentences for ledger in ledgers)
        return super().figures(project, ledgers) | {"sentences": sentences}


STAGES: list[OutputStage[Any]] = [JsonlStage(), TextStage()]
