"""The output in WikiExtractor's layout."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from corpusmill.base.paths import JobId
from corpusmill.base.units import BASE_MB, MB
from corpusmill.config.wiki import WikiextractorLayout
from corpusmill.jobs.claims import Claim
from corpusmill.jobs.ledger import Ledger
from corpusmill.jobs.project import Project
from corpusmill.jobs.stage import Stage
from corpusmill.stages.outputs.base import SplitOutput, documents_in, possible_splits
from corpusmill.stages.shuffle import reading_mb


class WikiextractorStage(SplitOutput[WikiextractorLayout]):
    """One job per split, since the files are numbered and filled across its shards."""

    name = output = "wikiextractor"
    joins = "shard"

    def escaped_sources(self, project: Project) -> list[str]:
        return sorted(name for name, source in project.config.sources.items() if source.extractor == "wikiextractor")

    def settings(self, project: Project, job: JobId) -> Any:
        return super().settings(project, job) | {"escaped_sources": self.escaped_sources(project)}

    def claims(self, project: Project) -> Sequence[Claim]:
        folders, files = re.compile("[A-Z]{2,}").fullmatch, re.compile(r"wiki_\d\d").fullmatch
        return [("wikiextractor", split, folders, files) for split in possible_splits(project)]

    def memory_mb(self, project: Project, job: JobId) -> float:
        shards = project.shards(job.names[0]).values()
        files = sum(shard.bytes for shard in shards) / MB / self.options(project).file_mb
        files = min(files, sum(shard.documents for shard in shards))
        reading = max(reading_mb(project, shard) for shard in project.shards(job.names[0]))
        return BASE_MB + reading + (3 * max(shard.largest for shard in shards) + 2000 * files) / MB

    def minutes(self, project: Project, job: JobId) -> float:
        return 1 + sum(shard.bytes for shard in project.shards(job.names[0]).values()) / MB / 500

    def verify(self, project: Project, ledger: Ledger) -> None:
        from corpusmill.outputs.wikiextractor import check_records

        paths = (project.paths.root / name for name in ledger.files)
        check_records(paths, documents_in(ledger), as_json=self.options(project).records == "json")

    def report(self, project: Project, ledgers: Sequence[Ledger]) -> Mapping[str, Any]:
        figures = {"documents": sum(map(documents_in, ledgers)), "files": sum(len(ledger.files) for ledger in ledgers)}
        return {"outputs": {self.output: figures}} if ledgers else {}


STAGES: list[Stage] = [WikiextractorStage()]
