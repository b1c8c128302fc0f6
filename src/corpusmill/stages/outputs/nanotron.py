"""Nanotron's token files."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from corpusmill.base.paths import JobId
from corpusmill.config.outputs import Nanotron
from corpusmill.corpus.shards import split_of
from corpusmill.jobs.claims import Claim
from corpusmill.jobs.ledger import Ledger
from corpusmill.jobs.project import Project
from corpusmill.outputs.facts import TokenFileFacts
from corpusmill.stages.outputs.base import (
    PLAIN,
    OutputStage,
    documents_in,
    link_line,
    one_or_all,
    possible_splits,
    written,
)
from corpusmill.stages.outputs.flat import FlatOutput


class NanotronStage(FlatOutput[Nanotron]):
    name = output = "nanotron"
    donors = ("tokenize",)

    def rule_wildcards(self, project: Project, job: JobId) -> dict[str, str]:
        return {"split": split_of(*job.names), "shard": job.names[0]}

    def file(self, project: Project, shard: str, extension: str) -> Path:
        """Nanotron reads every `.ds` in a folder, so each split has its own."""
        return project.paths.deliverable("nanotron", split_of(shard), shard + extension)

    def claims(self, project: Project) -> Sequence[Claim]:
        files = PLAIN.files(project, "", ".ds", ".ds.index", ".ds.metadata")
        return [("nanotron", split, files) for split in possible_splits(project)]

    def verify(self, project: Project, ledger: Ledger) -> None:
        from corpusmill.outputs.flat import check_nanotron

        tokens, index = written(project, ledger, ".ds"), written(project, ledger, ".index")
        check_nanotron(tokens, index, ledger.facts(TokenFileFacts), documents_in(ledger))

    def figures(self, project: Project, ledgers: Sequence[Ledger]) -> dict[str, Any]:
        folders = one_or_all([str(self.folder(run) / "train") for run in self.runs(project)])
        usage = [
            link_line(project.paths.tokenizer.resolve(), "tokenizer"),
            "tokenizer_name_or_path: tokenizer",
            f"dataset_folder: {json.dumps(folders)}",
        ]
        return super().figures(project, ledgers) | {"dtype": ledgers[0].facts(TokenFileFacts).dtype, "usage": usage}


STAGES: list[OutputStage[Any]] = [NanotronStage()]
