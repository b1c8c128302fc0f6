"""The download stage: one job for each source that has remote files."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from corpusmill.base.addresses import identity, is_http, shown
from corpusmill.base.errors import UserError
from corpusmill.base.facts import as_json
from corpusmill.base.paths import JobId
from corpusmill.base.units import BASE_MB
from corpusmill.download.facts import DownloadFacts
from corpusmill.jobs.ledger import Ledger
from corpusmill.jobs.project import Project
from corpusmill.jobs.stage import Stage

#: A file's entry in the listing and the receipt; 2 kB in benchmarks/download.py.
_MB_PER_FILE = 0.003
_CATALOG_BOOKS, _CRAWL_FILES = 80_000, 100_000


class DownloadStage(Stage):
    name = "download"
    wildcards = ("source",)
    # No `read_until`: links die and old dumps go, so the cache is never freed as if it could be made again.

    def revision_for(self, settings: Any) -> int:
        """Earlier releases fetched the validation and test splits of a data set on the Hub or in a store."""
        in_a_store = any(not is_http(url) for url, _ in settings.get("urls", ()))
        return self.revision + ("hub" in settings or in_a_store)

    def check(self, project: Project) -> None:
        for name in project.config.remote_sources:
            _count_links(project, name)

    def settings(self, project: Project, job: JobId) -> Any:
        """Mirrors, logins and network settings stay out: they do not change the files, and may be secret."""
        source = project.config.sources[job.names[0]]
        values: dict[str, Any] = {"min_success": float(source.min_success)}
        for name, query in (("gutenberg", source.gutenberg), ("hub", source.hub), ("commoncrawl", source.commoncrawl)):
            if query:
                values[name] = {setting: value for setting, value in query.values().items() if value is not None}
        if source.wiki:
            values |= {"wiki": source.wiki, "date": source.date, "dump_layout": source.dump_layout}
        if source.gutenberg:
            values["languages"] = source.languages
        if source.hub or source.commoncrawl:
            values["format"] = source.format
        if source.urls:
            values["urls"] = [[shown(url), identity(url)] for url in source.urls]
        if source.url_list:
            values["url_list"] = list(map(project.checksum, self.user_files(project, job)))
        return values

    def user_files(self, project: Project, job: JobId) -> Sequence[Path]:
        return [Path(name).expanduser() for name in project.config.sources[job.names[0]].url_list]

    def memory_mb(self, project: Project, job: JobId) -> float:
        source = project.config.sources[job.names[0]]
        files = _count_links(project, job.names[0])
        if (query := source.gutenberg) and not query.bulk:
            # The titles of all matching books are held while the first `count` are chosen.
            files = len(query.ids) or min(_CATALOG_BOOKS, (query.count or _CATALOG_BOOKS) + _CATALOG_BOOKS // 5)
        if source.commoncrawl:
            files = source.commoncrawl.count + _CRAWL_FILES // 5
        return BASE_MB + files * _MB_PER_FILE

    def minutes(self, project: Project, job: JobId) -> float:
        return 12 * 60  # The sizes are unknown until the job has asked. It runs locally, where nothing enforces this.

    def report(self, project: Project, ledgers: Sequence[Ledger]) -> Mapping[str, Any]:
        by_source = {JobId.parse(ledger.job).names[0]: ledger.facts(DownloadFacts) for ledger in ledgers}
        return {"sources": {source: {"download": as_json(facts)} for source, facts in by_source.items()}}


def _count_links(project: Project, name: str) -> int:
    from corpusmill.download.preflight import count_links

    try:
        return project.remember(("links", name), lambda: count_links(project.config.sources[name]))
    except UserError as error:
        raise UserError(f"sources.{name}: {error}") from None


STAGES: list[Stage] = [DownloadStage()]
