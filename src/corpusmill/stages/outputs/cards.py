"""The cards through which `datasets` and the Hub find the splits of a folder."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from corpusmill.base.paths import JobId
from corpusmill.config import Config
from corpusmill.jobs.claims import Claim
from corpusmill.jobs.ledger import Ledger
from corpusmill.jobs.project import Project
from corpusmill.outputs.checks import expect
from corpusmill.stages.outputs.base import Options, OutputStage, ShardOutput

_CARD = "README.md"


def languages_of(config: Config) -> list[str]:
    return sorted({code for source in config.sources.values() for code in source.languages})


class CardStage(OutputStage[Options]):
    """One job that describes what the stage `shards` wrote."""

    reads_work_files = False
    shards: ShardOutput[Options]

    def needs(self, project: Project, job: JobId) -> Sequence[JobId]:
        return [JobId("layout"), *self.shards.targets(project)]

    def settings(self, project: Project, job: JobId) -> Any:
        return super().settings(project, job) | {"languages": languages_of(project.config)}

    def folders(self, project: Project) -> list[tuple[str, ...]]:
        """Those under `output_dir` that get a card."""
        return [(self.output,)]

    def files(self, project: Project) -> list[Path]:
        return [project.paths.deliverable(*folder, _CARD) for folder in self.folders(project)]

    def claims(self, project: Project) -> Sequence[Claim]:
        return [(*folder, _CARD) for folder in self.folders(project)]

    def pattern(self, project: Project, split: str) -> str:
        """The glob for a split's files, in the card's folder."""
        return f"{split}_*.parquet"

    def memory_mb(self, project: Project, job: JobId) -> float:
        """It holds the ledger of every shard."""
        return super().memory_mb(project, job) + 0.02 * len(project.shards())

    def described(self, project: Project) -> list[Ledger]:
        return [project.ledger(self.shards.name, shard) for shard in project.shards()]

    def verify(self, project: Project, ledger: Ledger) -> None:
        import yaml

        for card in self.files(project):
            (config,) = next(yaml.safe_load_all(card.read_bytes()))["configs"]
            for files in config["data_files"]:
                expect(any(card.parent.glob(files["path"])), card, f"no file matches {files['path']}")
