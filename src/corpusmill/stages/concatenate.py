"""`concatenate` judges the measurements and scores of all parts, and indexes a source."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from corpusmill.base.facts import as_json
from corpusmill.base.paths import JobId
from corpusmill.base.units import BASE_MB, MB
from corpusmill.clean.facts import ConcatenateFacts
from corpusmill.jobs.ledger import Ledger, combined
from corpusmill.jobs.project import Project
from corpusmill.jobs.stage import Stage
from corpusmill.stages.clean import declared
from corpusmill.stages.extract import largest_text
from corpusmill.stages.scores import scores_of
from corpusmill.steps.blocklist import Blocklist


class ConcatenateStage(Stage):
    name = "concatenate"
    revision = 2
    outgrows_memory = True
    quotes_documents = True
    wildcards = ("source",)

    def needs(self, project: Project, job: JobId) -> Sequence[JobId]:
        (source,) = job.names
        parts = project.parts(source)
        scoring = (JobId("score", (source, part, name)) for name in scores_of(project, source) for part in parts)
        templates = [JobId("templates", job.names)] if project.plan(source).shares_templates else []
        return [JobId("plan", (source,)), *templates, *(JobId("clean", (source, part)) for part in parts), *scoring]

    def settings(self, project: Project, job: JobId) -> Any:
        (source,) = job.names
        thresholds = declared(project, source).judging_key(project.checksum)
        return thresholds | {"max_bad_share": project.config.sources[source].max_bad_share}

    def user_files(self, project: Project, job: JobId) -> Sequence[Path]:
        return declared(project, *job.names).step(Blocklist).files

    def memory_mb(self, project: Project, job: JobId) -> float:
        lists = sum(path.stat().st_size for path in self.user_files(project, job)) / MB
        # A sample may come from a huge document.
        sample_mb = max(150, 6 * largest_text(project, *job.names)[0])
        return min(BASE_MB + sample_mb, project.config.memory_mb) + lists / 2 + self._ids_mb(project, *job.names)

    def _ids_mb(self, project: Project, source: str) -> float:
        if not project.config.sources[source].id_field:
            return 0
        documents = combined(
            (project.ledger("clean", source, part) for part in project.parts(source)), source
        ).read.documents
        return 2 * min(project.buffer_mb, documents * 60 / MB)

    def minutes(self, project: Project, job: JobId) -> float:
        (source,) = job.names
        return 2 + sum(project.parts(source).values()) / MB / 2000 * (1 + len(scores_of(project, source)))

    def report(self, project: Project, ledgers: Sequence[Ledger]) -> Mapping[str, Any]:
        sources = {JobId.parse(ledger.job).names[0]: as_json(ledger.facts(ConcatenateFacts)) for ledger in ledgers}
        for shown in sources.values():
            del shown["rows"], shown["reasons"]
        return {"sources": sources}


STAGES: list[Stage] = [ConcatenateStage()]
