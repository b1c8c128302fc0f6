"""From a source's files to parts of records: split, plan and extract."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from corpusmill.base.hashes import fingerprint
from corpusmill.base.paths import JobId
from corpusmill.base.units import BASE_MB, MB
from corpusmill.config.reading import ReadSettings
from corpusmill.jobs.ledger import Ledger
from corpusmill.jobs.project import Project
from corpusmill.jobs.stage import Stage
from corpusmill.reading.files import Shape
from corpusmill.reading.listing import InputFile, all_files, local_files, stamp
from corpusmill.reading.splitting import to_split
from corpusmill.reading.summary import source_report

#: Nobody knows the largest record before it is read. Requests leave room for one of this size.
_LARGE_RECORD = 50 * MB


def cutting_settings(project: Project, source: str) -> dict[str, Any]:
    """The settings that decide where a source's records end."""
    values = project.config.sources[source].values(ReadSettings)
    unused = {"max_bad_share"} | (set() if values["format"] in ("csv", "parquet") else {"text_field", "keep_fields"})
    others = {"part_mb": project.config.part_mb, "extractor": project.config.sources[source].extractor}
    return {name: value for name, value in values.items() if name not in unused} | others


def _stamps(project: Project, source: str, files: Sequence[InputFile]) -> str:
    return fingerprint([stamp(project, source, file) for file in files])


def _local_stamps(project: Project, source: str) -> str:
    """With the entries of `paths` that found the files, since `extract` finds them again by those."""

    def compute() -> str:
        files = local_files(project, source).files
        return fingerprint([_stamps(project, source, files), [file.origin and file.origin[0] for file in files]])

    return project.remember(("stamps", source), compute)


def _local_splits(project: Project, source: str) -> list[tuple[InputFile, Shape]]:
    return project.remember(("splits", source), lambda: to_split(project, source, local_files(project, source).files))


def _download(project: Project, source: str) -> list[JobId]:
    return [JobId("download", (source,))] if project.config.sources[source].is_remote else []


class SplitStage(Stage):
    name = "split"
    wildcards = ("source",)
    libraries = ("chardet",)
    read_until = "extract"

    def needs(self, project: Project, job: JobId) -> Sequence[JobId]:
        return _download(project, *job.names)

    def settings(self, project: Project, job: JobId) -> Any:
        (source,) = job.names
        if _download(project, source):
            files = _local_stamps(project, source)
        else:
            files = _stamps(project, source, [file for file, _ in _local_splits(project, source)])
        return cutting_settings(project, source) | {"files": files}

    def _shapes(self, project: Project, source: str) -> list[Shape]:
        if not _download(project, source):
            return [shape for _, shape in _local_splits(project, source)]
        return [shape for _, shape in to_split(project, source, all_files(project, source).files)]

    def memory_mb(self, project: Project, job: JobId) -> float:
        needs = (3 * min(shape.size, _LARGE_RECORD) + shape.window for shape in self._shapes(project, *job.names))
        return BASE_MB + max(needs, default=0) / MB

    def minutes(self, project: Project, job: JobId) -> float:
        # bzip2, the slowest, gives 10 MB a second.
        return 1 + sum(shape.size for shape in self._shapes(project, *job.names)) / (600 * MB)


class PlanStage(Stage):
    name = "plan"
    wildcards = ("source",)

    def check(self, project: Project) -> None:
        for source in project.config.sources:
            _local_splits(project, source)

    def needs(self, project: Project, job: JobId) -> Sequence[JobId]:
        (source,) = job.names
        download = _download(project, source)
        return [*download, JobId("split", job.names)] if download or _local_splits(project, source) else []

    def settings(self, project: Project, job: JobId) -> Any:
        (source,) = job.names
        # A new `text_field` changes no part, but must be tried on the first records.
        mine = {"text_field": project.config.sources[source].text_field, "files": _local_stamps(project, source)}
        return cutting_settings(project, source) | mine

    def memory_mb(self, project: Project, job: JobId) -> float:
        files = all_files(project, *job.names).files
        largest = max((file.size for file in files), default=0)
        return BASE_MB + (3000 * len(files) + 5 * min(3 * largest, _LARGE_RECORD)) / MB

    def minutes(self, project: Project, job: JobId) -> float:
        files = all_files(project, *job.names).files
        return 1 + sum(file.size for file in files) / (3000 * MB) + len(files) / 6000


class ExtractStage(Stage):
    name = "extract"
    wildcards = ("source", "part")
    libraries = ("chardet", "orjson")
    read_until = "clean"

    def check(self, project: Project) -> None:
        for source in project.config.sources:
            self.settings(project, JobId(self.name, (source, "")))

    def settings(self, project: Project, job: JobId) -> Any:
        """The part's name stands for its content."""
        source = project.config.sources[job.names[0]]

        def compute() -> dict[str, Any]:
            values = source.values(ReadSettings)
            del values["max_bad_share"]
            if source.format in ("wikipedia", "wikiextractor", "gutenberg"):
                from corpusmill.reading.wiki import settings_key

                values["wiki"] = settings_key(source)
            return values

        return project.remember(("extract settings", job.names[0]), compute)

    def memory_mb(self, project: Project, job: JobId) -> float:
        source, part = job.names
        plan = project.ledger("plan", source).notes
        return BASE_MB + int(5 * min(plan["parts"].get(part, 0), _LARGE_RECORD) + plan["windows"].get(part, 0)) / MB

    def minutes(self, project: Project, job: JobId) -> float:
        source, part = job.names
        megabytes_a_minute = 60 if project.config.sources[source].format == "wikipedia" else 300
        return 1 + float(project.ledger("plan", source).notes["parts"].get(part, 0)) / MB / megabytes_a_minute

    def report(self, project: Project, ledgers: Sequence[Ledger]) -> Mapping[str, Any]:
        by_source = defaultdict(list)
        for ledger in ledgers:
            by_source[JobId.parse(ledger.job).names[0]].append(ledger)
        return {
            "sources": {
                source: source_report([project.ledger("plan", source), *parts]) for source, parts in by_source.items()
            }
        }


STAGES: list[Stage] = [SplitStage(), PlanStage(), ExtractStage()]
