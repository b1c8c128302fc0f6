"""`clean` repairs and measures each part; `concatenate` judges the measurements and indexes a source."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from corpusmill.base.facts import as_json
from corpusmill.base.paths import JobId
from corpusmill.base.units import BASE_MB, MB
from corpusmill.clean.cleaning import Cleaning
from corpusmill.clean.facts import CleanFacts, ConcatenateFacts
from corpusmill.jobs.ledger import Ledger, combined
from corpusmill.jobs.project import Project
from corpusmill.jobs.stage import Stage
from corpusmill.steps.blocklist import Blocklist
from corpusmill.steps.filters import Filters
from corpusmill.steps.length import Length
from corpusmill.steps.min_tokens import MinTokens

GPT2 = "openai-community/gpt2"


def cleaning_of(project: Project, source: str) -> Cleaning:
    """Its steps keep counts, so each job gets a new one."""
    return Cleaning(source, project.config.clean, project.config.sources[source], project.paths.gpt2)


def _declared(project: Project, source: str) -> Cleaning:
    return project.remember(("cleaning", source), lambda: cleaning_of(project, source))


def part_mb(project: Project, source: str, part: str) -> float:
    return project.ledger("extract", source, part).account(source).kept.bytes / MB


class FetchGpt2Stage(Stage):
    """GPT-2's tokenizer, for `min_tokens`. Workers need no network, so this runs on the submitting host."""

    name = "fetch_gpt2"

    def settings(self, project: Project, job: JobId) -> Any:
        return {"name": GPT2}


class CleanStage(Stage):
    name = "clean"
    wildcards = ("source", "part")
    libraries = ("ftfy", "langdetect", "regex")
    read_until = "scatter"
    outgrows_memory = True

    def check(self, project: Project) -> None:
        for source in project.config.sources:
            for step in _declared(project, source).steps:
                step.check()

    def needs(self, project: Project, job: JobId) -> Sequence[JobId]:
        tokenizer = [JobId("fetch_gpt2")] if _declared(project, job.names[0]).step(MinTokens).is_on else []
        return [JobId("extract", job.names), *tokenizer]

    def checked_first(self, project: Project, job: JobId) -> Sequence[JobId]:
        return [need for need in self.needs(project, job) if need.stage == FetchGpt2Stage.name]

    def holders(self, ledger: Ledger) -> Sequence[JobId]:
        return [JobId("extract", JobId.parse(ledger.job).names)] if ledger.version >= 4 else []

    def user_files(self, project: Project, job: JobId) -> Sequence[Path]:
        return _declared(project, job.names[0]).step(Filters).files

    def runs_users_code(self, project: Project) -> bool:
        return any(_declared(project, source).step(Filters).is_on for source in project.config.sources)

    def is_outdated(self, project: Project, ledger: Ledger) -> bool:
        """Also where the part lacks a column that the config now needs. Before format 3, none had `as_read`."""
        source = JobId.parse(ledger.job).names[0]
        needs_words = source in project.config.sources and _declared(project, source).step(Length).settings.min_words
        if needs_words and not ledger.facts(CleanFacts).has_words:
            return True
        lacks_hash = ledger.version < 3 and project.config.shards.split_by == "text"
        return lacks_hash or super().is_outdated(project, ledger)

    def settings(self, project: Project, job: JobId) -> Any:
        source = job.names[0]
        return project.remember((self.name, source), lambda: _declared(project, source).applying_key(project.checksum))

    def pool_key(self, project: Project, job: JobId) -> Any:
        return bool(_declared(project, job.names[0]).step(Length).settings.min_words)

    def memory_mb(self, project: Project, job: JobId) -> float:
        # The peak follows the largest document, which the part's size bounds.
        source, part = job.names
        size_mb = max(part_mb(project, source, part), project.parts(source).get(part, 0) / MB)
        own = min(BASE_MB + 50 + 5 * min(size_mb, 50), project.config.memory_mb)
        return own + sum(step.memory_mb for step in _declared(project, job.names[0]).steps)

    def minutes(self, project: Project, job: JobId) -> float:
        seconds_per_mb = 0.3 + sum(step.seconds_per_mb for step in _declared(project, job.names[0]).steps)
        return 1 + part_mb(project, *job.names) * seconds_per_mb / 60


class ConcatenateStage(Stage):
    name = "concatenate"
    outgrows_memory = True
    wildcards = ("source",)

    def needs(self, project: Project, job: JobId) -> Sequence[JobId]:
        (source,) = job.names
        return [JobId("plan", (source,)), *(JobId("clean", (source, part)) for part in project.parts(source))]

    def settings(self, project: Project, job: JobId) -> Any:
        (source,) = job.names
        thresholds = _declared(project, source).judging_key(project.checksum)
        return thresholds | {"max_bad_share": project.config.sources[source].max_bad_share}

    def user_files(self, project: Project, job: JobId) -> Sequence[Path]:
        return _declared(project, *job.names).step(Blocklist).files

    def memory_mb(self, project: Project, job: JobId) -> float:
        lists = sum(path.stat().st_size for path in self.user_files(project, job)) / MB
        # A sample may come from a huge document.
        return min(BASE_MB + 150, project.config.memory_mb) + lists / 2 + self._ids_mb(project, *job.names)

    def _ids_mb(self, project: Project, source: str) -> float:
        if not project.config.sources[source].id_field:
            return 0
        documents = combined(
            (project.ledger("clean", source, part) for part in project.parts(source)), source
        ).read.documents
        return 2 * min(project.buffer_mb, documents * 60 / MB)

    def minutes(self, project: Project, job: JobId) -> float:
        return 2 + sum(project.parts(*job.names).values()) / MB / 2000

    def report(self, project: Project, ledgers: Sequence[Ledger]) -> Mapping[str, Any]:
        sources = {JobId.parse(ledger.job).names[0]: as_json(ledger.facts(ConcatenateFacts)) for ledger in ledgers}
        for shown in sources.values():
            del shown["rows"], shown["reasons"]
        return {"sources": sources}


STAGES: list[Stage] = [FetchGpt2Stage(), CleanStage(), ConcatenateStage()]
