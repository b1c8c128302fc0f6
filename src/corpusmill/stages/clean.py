"""`clean` repairs and measures each part."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from corpusmill.base.paths import JobId
from corpusmill.base.units import BASE_MB, MB
from corpusmill.clean.cleaning import Cleaning
from corpusmill.clean.facts import CleanFacts
from corpusmill.jobs.ledger import Ledger
from corpusmill.jobs.project import Project
from corpusmill.jobs.stage import Stage
from corpusmill.steps.functions import FunctionStep
from corpusmill.steps.length import Length
from corpusmill.steps.lines import CommonLines
from corpusmill.steps.min_tokens import MinTokens

GPT2 = "openai-community/gpt2"


def cleaning_of(project: Project, source: str) -> Cleaning:
    """Its steps keep counts, so each job gets a new one."""
    return Cleaning(source, project.config.clean, project.config.sources[source], project.paths.gpt2)


def declared(project: Project, source: str) -> Cleaning:
    """One that all declarations share, for its settings."""
    return project.remember(("cleaning", source), lambda: cleaning_of(project, source))


def _calling_users(project: Project, source: str) -> list[FunctionStep[Any]]:
    return [step for step in declared(project, source).steps if isinstance(step, FunctionStep)]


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
            for step in declared(project, source).steps:
                step.check()

    def needs(self, project: Project, job: JobId) -> Sequence[JobId]:
        cleaning = declared(project, job.names[0])
        tokenizer = [JobId("fetch_gpt2")] if cleaning.step(MinTokens).is_on else []
        lines = [JobId("common_lines", job.names[:1])] if cleaning.step(CommonLines).is_on else []
        return [JobId("extract", job.names), *tokenizer, *lines]

    def checked_first(self, project: Project, job: JobId) -> Sequence[JobId]:
        return [need for need in self.needs(project, job) if need.stage == FetchGpt2Stage.name]

    def holders(self, ledger: Ledger) -> Sequence[JobId]:
        return [JobId("extract", JobId.parse(ledger.job).names)] if ledger.version >= 4 else []

    def user_files(self, project: Project, job: JobId) -> Sequence[Path]:
        return [file for step in _calling_users(project, job.names[0]) for file in step.files]

    def runs_users_code(self, project: Project) -> bool:
        return any(_calling_users(project, source) for source in project.config.sources)

    def is_outdated(self, project: Project, ledger: Ledger) -> bool:
        """Also where the part lacks a column that the config now needs. Before format 3, none had `as_read`."""
        source = JobId.parse(ledger.job).names[0]
        needs_words = source in project.config.sources and declared(project, source).step(Length).settings.min_words
        if needs_words and not ledger.facts(CleanFacts).has_words:
            return True
        lacks_hash = ledger.version < 3 and project.config.shards.split_by == "text"
        return lacks_hash or super().is_outdated(project, ledger)

    def settings(self, project: Project, job: JobId) -> Any:
        source = job.names[0]
        return project.remember((self.name, source), lambda: declared(project, source).applying_key(project.checksum))

    def pool_key(self, project: Project, job: JobId) -> Any:
        return bool(declared(project, job.names[0]).step(Length).settings.min_words)

    def memory_mb(self, project: Project, job: JobId) -> float:
        # The peak follows the largest document, which the part's size bounds.
        source, part = job.names
        size_mb = max(part_mb(project, source, part), project.parts(source).get(part, 0) / MB)
        own = min(BASE_MB + 50 + 5 * min(size_mb, 50), project.config.memory_mb)
        return own + sum(step.memory_mb for step in declared(project, job.names[0]).steps)

    def minutes(self, project: Project, job: JobId) -> float:
        seconds_per_mb = 0.3 + sum(step.seconds_per_mb for step in declared(project, job.names[0]).steps)
        return 1 + part_mb(project, *job.names) * seconds_per_mb / 60


STAGES: list[Stage] = [FetchGpt2Stage(), CleanStage()]
