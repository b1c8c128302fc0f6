"""From parts to records. Before `extract`, a wiki in several parts has `find_templates` and `templates`."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from corpusmill.base.paths import JobId
from corpusmill.base.units import BASE_MB, MB
from corpusmill.config.reading import PAGE_FORMATS, ReadSettings
from corpusmill.jobs.ledger import Ledger
from corpusmill.jobs.project import Project
from corpusmill.jobs.stage import Stage
from corpusmill.reading.facts import ExtractFacts, PlanFacts, TemplatesFacts
from corpusmill.reading.files import LARGE_RECORD
from corpusmill.reading.summary import source_report
from corpusmill.reading.web.limits import WORKER_MB
from corpusmill.stages.reading import PARSING_COPIES, is_read_otherwise_now, record_limit, renders_wikitext

#: The parsed templates that a job keeps, and SQLite's cache.
_TEMPLATES_MB = 60


def _lacks_paths(ledger: Ledger) -> bool:
    """Whether `extract` would now keep a field `path`, or take ids from it, that the job's documents did not have."""
    values = ledger.settings.values
    if values["format"] != "text" or ledger.facts(ExtractFacts).has_paths:
        return False
    return values["keep_fields"] is None or "path" in values["keep_fields"] or "id_field" in values


def _may_have_read_a_title(ledger: Ledger) -> bool:
    """Whether the job guessed a CSV's header, and did not look for a second candidate, over which it would now stop."""
    values = ledger.settings.values
    has_guessed = values["format"] == "csv" and not values["columns"] and "header_line" not in values
    return has_guessed and not ledger.facts(ExtractFacts).doubts_titles


def largest_text(project: Project, source: str = "", part: str = "") -> tuple[float, int]:
    """The megabytes and the lines of the largest text in a part, a source or the corpus, be it kept or dropped.

    Whoever reads one text of a batch unpacks all. Both are 0 where no text fills a batch by itself.
    """
    sources = [source] if source else project.config.sources
    parts = ((name, each) for name in sources for each in ([part] if part else project.parts(name)))
    facts = [project.ledger(ExtractStage.name, *names).facts(ExtractFacts) for names in parts]
    return max((it.largest for it in facts), default=0) / MB, max((it.largest_lines for it in facts), default=0)


def shares_templates(project: Project, source: str) -> bool:
    """Without waiting for `plan`: whoever knows a part's name has waited, and a new plan keeps most parts."""
    if not project.config.sources[source].renders_wikitext:
        return False
    return project.ledger("plan", source).facts(PlanFacts).shares_templates


def _reading_mb(project: Project, job: JobId, copies: int) -> float:
    """`copies` are those of a record that the job holds."""
    source, part = job.names
    plan = project.plan(source)
    usual = copies * min(plan.parts.get(part, 0), LARGE_RECORD)
    # A Parquet file's records are no larger than its pages, for which its window stands.
    is_bounded = project.config.sources[source].format == "parquet"
    largest = 0 if is_bounded else min(plan.large_records.get(part, 0), record_limit(project, source))
    large = PARSING_COPIES * largest if largest > LARGE_RECORD else 0
    return BASE_MB + (max(usual, large) + plan.windows.get(part, 0)) / MB


class _TemplateStage(Stage):
    @property
    def switch(self) -> str:
        return "sources.<name>.format: wikipedia"

    def is_on(self, project: Project) -> bool:
        return any(source.renders_wikitext for source in project.config.sources.values())


class FindTemplatesStage(_TemplateStage):
    name = "find_templates"
    wildcards = ("source", "part")
    libraries = ("chardet",)
    read_until = "extract"

    def settings(self, project: Project, job: JobId) -> Any:
        """The part's name stands for its content."""
        return project.config.sources[job.names[0]].values(ReadSettings, without=["max_bad_share", "keep_fields"])

    def memory_mb(self, project: Project, job: JobId) -> float:
        return _reading_mb(project, job, copies=3)

    def minutes(self, project: Project, job: JobId) -> float:
        source, part = job.names
        return 1 + project.plan(source).parts.get(part, 0) / MB / 300


class TemplatesStage(_TemplateStage):
    """A checkpoint. No `extract` job needs it, but each has the digest of its own wikis' templates in its key."""

    name = "templates"
    wildcards = ("source",)

    def needs(self, project: Project, job: JobId) -> Sequence[JobId]:
        (source,) = job.names
        searches = (JobId(FindTemplatesStage.name, (source, part)) for part in project.plan(source).parts)
        return [JobId("plan", job.names), *searches]

    def minutes(self, project: Project, job: JobId) -> float:
        return 2 + sum(project.plan(*job.names).parts.values()) / MB / 10_000


class ExtractStage(Stage):
    name = "extract"
    caution = 30
    wildcards = ("source", "part")
    libraries = ("chardet", "orjson")
    optional_libraries = ("fastwarc", "resiliparse", "trafilatura")
    read_until = "scatter"

    def libraries_of(self, project: Project, job: JobId) -> Sequence[str]:
        source = project.config.sources[job.names[0]]
        return sorted({"fastwarc", "resiliparse", source.page_extractor}) if source.format in PAGE_FORMATS else ()

    def check(self, project: Project) -> None:
        for source in project.config.sources:
            self._source_settings(project, source)

    def revision_for(self, settings: Any) -> int:
        has_untyped_ids = settings.get("format") == "csv" and "id_field" in settings
        return self.revision + renders_wikitext(settings) + has_untyped_ids

    def needs(self, project: Project, job: JobId) -> Sequence[JobId]:
        return [JobId(FindTemplatesStage.name, job.names)] if shares_templates(project, job.names[0]) else []

    def checked_first(self, project: Project, job: JobId) -> Sequence[JobId]:
        return [JobId(TemplatesStage.name, job.names[:1])] if shares_templates(project, job.names[0]) else []

    def settings(self, project: Project, job: JobId) -> Any:
        """The part's name stands for its content."""
        source, part = job.names
        values = self._source_settings(project, source)
        if not shares_templates(project, source):
            return values
        return values | {
            "templates": project.ledger(TemplatesStage.name, source).facts(TemplatesFacts).digests.get(part)
        }

    def _source_settings(self, project: Project, name: str) -> dict[str, Any]:
        source = project.config.sources[name]

        def compute() -> dict[str, Any]:
            values = source.values(ReadSettings, without=["max_bad_share"])
            if source.id_field:
                values["id_field"] = source.id_field
            if source.format in ("wikipedia", "wikiextractor", "gutenberg"):
                from corpusmill.reading.wiki import settings_key

                values["wiki"] = settings_key(source)
            if source.format in PAGE_FORMATS:
                values["extractor"] = source.page_extractor
            return values

        return project.remember(("extract settings", name), compute)

    def user_files(self, project: Project, job: JobId) -> Sequence[Path]:
        return [Path(name).expanduser() for name in project.config.sources[job.names[0]].template_files]

    def is_outdated(self, project: Project, ledger: Ledger) -> bool:
        checks = (is_read_otherwise_now, _lacks_paths, _may_have_read_a_title)
        return super().is_outdated(project, ledger) or any(check(ledger) for check in checks)

    def memory_mb(self, project: Project, job: JobId) -> float:
        source = project.config.sources[job.names[0]]
        if source.format in PAGE_FORMATS:
            return _reading_mb(project, job, copies=3) + WORKER_MB
        return _reading_mb(project, job, copies=5) + _TEMPLATES_MB * source.renders_wikitext

    def minutes(self, project: Project, job: JobId) -> float:
        source, part = job.names
        settings = project.config.sources[source]
        megabytes_a_minute = 60 if settings.format == "wikipedia" or settings.extractor == "trafilatura" else 300
        return 1 + project.parts(source).get(part, 0) / MB / megabytes_a_minute

    def report(self, project: Project, ledgers: Sequence[Ledger]) -> Mapping[str, Any]:
        by_source = defaultdict(list)
        for ledger in ledgers:
            by_source[JobId.parse(ledger.job).names[0]].append(ledger.facts(ExtractFacts))
        return {"sources": {source: source_report(project.plan(source), parts) for source, parts in by_source.items()}}


STAGES: list[Stage] = [FindTemplatesStage(), TemplatesStage(), ExtractStage()]
