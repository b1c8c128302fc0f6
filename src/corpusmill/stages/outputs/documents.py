"""The outputs that hold text, and need no tokenizer."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from corpusmill.config.outputs import Jsonl, Text
from corpusmill.jobs.ledger import Ledger
from corpusmill.jobs.project import Project
from corpusmill.stages.outputs.base import OutputStage, ShardOutput, noted, nvidia_name, written


class JsonlStage(ShardOutput[Jsonl]):
    name = output = "jsonl"

    def fixed_names(self, project: Project) -> Sequence[str]:
        return ["jsonl/{shard}.jsonl"]

    def verify(self, project: Project, ledger: Ledger) -> None:
        from corpusmill.outputs.jsonl import check_documents

        (account,) = ledger.accounts.values()
        check_documents(written(project, ledger), account.read)

    def figures(self, project: Project, ledgers: Sequence[Ledger]) -> dict[str, Any]:
        files = str(self.folder(project) / "train_*.jsonl")
        return super().figures(project, ledgers) | {"usage": [f"datasets.load_dataset('json', data_files={files!r})"]}


class TextStage(ShardOutput[Text]):
    name = output = "text"
    indifferent_to = ("joined",)
    mb_per_minute = 200

    def file(self, project: Project, shard: str) -> Path:
        options = self.options(project)
        name = nvidia_name(options.dataset, shard) if options.names == "nvidia" else shard
        return project.paths.deliverable("text", f"{name}.txt")

    def verify(self, project: Project, ledger: Ledger) -> None:
        from corpusmill.outputs.lines import check_lines

        (account,) = ledger.accounts.values()
        documents = account.kept.documents
        check_lines(written(project, ledger), ledger.notes["sentences"] + documents, documents)

    def figures(self, project: Project, ledgers: Sequence[Ledger]) -> dict[str, Any]:
        return super().figures(project, ledgers) | {"sentences": noted(ledgers, "sentences")}


STAGES: list[OutputStage[Any]] = [JsonlStage(), TextStage()]
