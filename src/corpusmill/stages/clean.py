"""`clean` repairs and measures each part."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from corpusmill.base.paths import JobId
from corpusmill.base.units import BASE_MB, MB
from corpusmill.clean.cleaning import Cleaning
from corpusmill.clean.facts import CleanFacts
from corpusmill.clean.scores.models import as_score, hub_model, local_files, require_extra
from corpusmill.jobs.ledger import Ledger
from corpusmill.jobs.project import Project
from corpusmill.jobs.stage import Stage
from corpusmill.stages.extract import largest_text
from corpusmill.steps.functions import FunctionStep
from corpusmill.steps.language import MODEL_SETTING, Language
from corpusmill.steps.length import Length
from corpusmill.steps.lines import CommonLines
from corpusmill.steps.min_tokens import MinTokens
from corpusmill.steps.scores import Score

GPT2 = "openai-community/gpt2"
#: The memory of a loaded fastText model, for each megabyte of its file.
FASTTEXT_MB_PER_MB = 1.2
_IDENTIFIER_LIBRARIES = {"builtin": "pycld2", "fasttext": "fasttext-community"}


def cleaning_of(project: Project, source: str) -> Cleaning:
    """Its steps keep counts, so each job gets a new one."""
    return Cleaning(source, project.config.clean, project.config.sources[source], project.paths.gpt2)


def declared(project: Project, source: str) -> Cleaning:
    """One that all declarations share, for its settings."""
    return project.remember(("cleaning", source), lambda: cleaning_of(project, source))


def language_model_of(project: Project, source: str) -> Score | None:
    model = declared(project, source).step(Language).settings.language_model
    return as_score(model) if model else None


def model_file(project: Project, score: Score) -> Path:
    """A fastText model's file, or a classifier's folder."""
    model = hub_model(score)
    return project.paths.model(model.name) / Path(model.file).name if model else Path(score.origin).expanduser()


def weights_mb(project: Project, score: Score, setting: str) -> float:
    if model := hub_model(score):
        return sum(file.size for file in project.ledger("fetch_model", model.name).files.values()) / MB
    return sum(file.stat().st_size for file in local_files(score, setting)) / MB


def fetches_of(score: Score | None) -> list[JobId]:
    """The job that gets its model, if that is on the Hub."""
    model = hub_model(score) if score else None
    return [JobId("fetch_model", (model.name,))] if model else []


def own_model_files(score: Score | None, setting: str) -> list[Path]:
    return local_files(score, setting) if score and not hub_model(score) else []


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
    revision = 3
    caution = 30
    wildcards = ("source", "part")
    libraries = ("ftfy", "langdetect", "regex")
    optional_libraries = tuple(_IDENTIFIER_LIBRARIES.values())
    read_until = "scatter"
    outgrows_memory = True

    def check(self, project: Project) -> None:
        for source in project.config.sources:
            for step in declared(project, source).steps:
                step.check()
            if model := language_model_of(project, source):
                require_extra(MODEL_SETTING, model)
                own_model_files(model, MODEL_SETTING)

    def libraries_of(self, project: Project, job: JobId) -> Sequence[str]:
        library = _IDENTIFIER_LIBRARIES.get(declared(project, job.names[0]).step(Language).identifier)
        return [library] if library else []

    def needs(self, project: Project, job: JobId) -> Sequence[JobId]:
        has_lines = declared(project, job.names[0]).step(CommonLines).is_on
        lines = [JobId("common_lines", job.names[:1])] if has_lines else []
        return [JobId("extract", job.names), *self.checked_first(project, job), *lines]

    def checked_first(self, project: Project, job: JobId) -> Sequence[JobId]:
        source = job.names[0]
        tokenizer = [JobId(FetchGpt2Stage.name)] if declared(project, source).step(MinTokens).is_on else []
        return tokenizer + fetches_of(language_model_of(project, source))

    def holders(self, ledger: Ledger) -> Sequence[JobId]:
        return [JobId("extract", JobId.parse(ledger.job).names)] if ledger.version >= 4 else []

    def user_files(self, project: Project, job: JobId) -> Sequence[Path]:
        modules = [file for step in _calling_users(project, job.names[0]) for file in step.files]
        return modules + own_model_files(language_model_of(project, job.names[0]), MODEL_SETTING)

    def runs_users_code(self, project: Project) -> bool:
        return any(_calling_users(project, source) for source in project.config.sources)

    def is_outdated(self, project: Project, ledger: Ledger) -> bool:
        """Also where the part lacks a column that the config now needs."""
        source = JobId.parse(ledger.job).names[0]
        needs_words = source in project.config.sources and declared(project, source).step(Length).settings.min_words
        if needs_words and not ledger.facts(CleanFacts).counts_words:
            return True
        return super().is_outdated(project, ledger)

    def settings(self, project: Project, job: JobId) -> Any:
        source = job.names[0]
        return project.remember((self.name, source), lambda: declared(project, source).applying_key(project.checksum))

    def pool_key(self, project: Project, job: JobId) -> Any:
        return bool(declared(project, job.names[0]).step(Length).settings.min_words)

    def memory_mb(self, project: Project, job: JobId) -> float:
        # The peak follows the largest document, which the part's size bounds.
        source, part = job.names
        size_mb = max(part_mb(project, source, part), project.parts(source).get(part, 0) / MB)
        largest_mb, lines = largest_text(project, source, part)
        text_mb = max(5 * min(size_mb, 50), 4 * largest_mb + 50 * lines / MB)
        own = min(BASE_MB + 50 + text_mb, project.config.memory_mb)
        if model := language_model_of(project, source):
            own += FASTTEXT_MB_PER_MB * weights_mb(project, model, MODEL_SETTING)
        return own + sum(step.memory_mb for step in declared(project, source).steps)

    def minutes(self, project: Project, job: JobId) -> float:
        seconds_per_mb = 0.3 + sum(step.seconds_per_mb for step in declared(project, job.names[0]).steps)
        return 1 + part_mb(project, *job.names) * seconds_per_mb / 60


STAGES: list[Stage] = [FetchGpt2Stage(), CleanStage()]
