"""`download` fetches a source's remote files into a cache."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from corpusmill.base.addresses import identity, shown
from corpusmill.base.facts import as_json
from corpusmill.base.units import BASE_MB
from corpusmill.corpus.units import EACH_SOURCE
from corpusmill.download.facts import DownloadFacts
from corpusmill.engine.files import File, Kind
from corpusmill.engine.job import Job
from corpusmill.engine.project import Project
from corpusmill.engine.stage import Cost, Lifetime, Stage
from corpusmill.errors import UserError

#: A file's entry in the list and the receipt; 2 kB in benchmarks/download.py.
_MB_PER_FILE = 0.003
_CATALOG_BOOKS, _CRAWL_FILES = 80_000, 100_000


def _count_links(project: Project, name: str) -> int:
    from corpusmill.download.preflight import count_links

    try:
        return project.remember(("links", name), lambda: count_links(project.config.sources[name]))
    except UserError as error:
        raise UserError(f"sources.{name}: {error}") from None


def _url_lists(job: Job) -> list[Path]:
    return [Path(name).expanduser() for name in job.config.sources[job.source].url_list]


def _key(job: Job) -> dict[str, Any]:
    """What is fetched. Mirrors, logins and network settings do not change the files, and may be secret."""
    source = job.config.sources[job.source]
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
        values["url_list"] = list(map(job.project.checksum, _url_lists(job)))
    return values


def _memory_mb(job: Job) -> float:
    source, files = job.config.sources[job.source], _count_links(job.project, job.source)
    if (query := source.gutenberg) and not query.bulk:
        # The titles of all matching books are held while the first `count` are chosen.
        files = len(query.ids) or min(_CATALOG_BOOKS, (query.count or _CATALOG_BOOKS) + _CATALOG_BOOKS // 5)
    if source.commoncrawl:
        files = source.commoncrawl.count + _CRAWL_FILES // 5
    return BASE_MB + files * _MB_PER_FILE


def _report(project: Project, jobs: Sequence[Job]) -> dict[str, Any]:
    return {"sources": {job.source: {"download": as_json(job.facts(DownloadFacts))} for job in jobs}}


DOWNLOAD = Stage(
    "download",
    Lifetime.CORPUS,
    each=EACH_SOURCE,
    writes={
        "receipt": "work/download/{source}/receipt.jsonl",
        "cache": File("work/download/{source}", Kind.CACHE),
        "dead_links": File("work/download/{source}/dead_links.tsv", Kind.RECORD),
        "hosts": File("work/download/.hosts", Kind.RECORD),
    },
    user_files=_url_lists,
    key=_key,
    # The sizes are unknown until the job has asked. It runs locally, where nothing enforces its time.
    cost=Cost(_memory_mb, minutes=lambda job: 12 * 60),
    preflight=lambda project: [_count_links(project, name) for name in project.config.remote_sources],
    report=_report,
)

STAGES = [DOWNLOAD]
