"""The outputs that hold text, and need no tokenizer."""

from collections.abc import Sequence
from typing import Any

from corpusmill.config.outputs import Jsonl
from corpusmill.jobs.ledger import Ledger
from corpusmill.jobs.project import Project
from corpusmill.stages.outputs.base import ShardOutput, written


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
