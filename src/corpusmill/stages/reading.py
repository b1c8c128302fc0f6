"""From a source's files to parts: split, scan and plan."""

import math
from collections.abc import Mapping, Sequence
from operator import attrgetter
from pathlib import Path
from typing import Any

from corpusmill.base.hashes import fingerprint
from corpusmill.base.paths import JobId
from corpusmill.base.units import BASE_MB, MB
from corpusmill.config.reading import PAGE_FORMATS, ReadSettings
from corpusmill.download.receipt import downloaded_files
from corpusmill.jobs.ledger import Ledger
from corpusmill.jobs.project import Project
from corpusmill.jobs.stage import Stage, share_of, shares
from corpusmill.reading.facts import Findings, PlanFacts
from corpusmill.reading.files import LARGE_RECORD, Shape
from corpusmill.reading.finding import names_one_file, root_of
from corpusmill.reading.listing import InputFile, SourceFiles, local_files, status_of, with_downloads
from corpusmill.reading.memo import Memo
from corpusmill.reading.splitting import sampled_files, to_split
from corpusmill.stages.language_names import refuse_language_names

#: `plan` hashes less than the first itself. Each job of `scan` takes about the second, and lists all files.
_SCANNED_FROM_BYTES, _SCAN_BYTES, _MOST_SCANS = 200 * MB, 1000 * MB, 64
#: Raise it when files are cut otherwise.
_MEMO_FORMAT = 3
#: Of a record, while its end is looked for, and while it is parsed. One emoji makes a `str` four times as large.
_FRAMING_COPIES, PARSING_COPIES = 3, 7


def cutting_settings(project: Project, source: str) -> dict[str, Any]:
    """The settings that decide where a source's records end."""
    settings = project.config.sources[source]
    unused = ["max_bad_share", "keep_truncated"]
    if settings.format not in ("csv", "parquet", "arrow"):
        unused += ["text_field", "keep_fields"]
    values = settings.values(ReadSettings, without=unused) | {"part_mb": project.config.part_mb}
    if settings.format not in PAGE_FORMATS:
        values["extractor"] = settings.extractor
    if settings.format in ("parquet", "arrow") and settings.id_field:
        values["id_field"] = settings.id_field  # Chunks hold only the columns that are needed.
    return values


def record_limit(project: Project, source: str) -> float:
    """The bytes that a record of the source may have. A wiki limits its own pages."""
    settings = project.config.sources[source]
    return LARGE_RECORD if settings.format == "wikipedia" else settings.max_record_mb * MB


def local_files_of(project: Project, source: str) -> SourceFiles:
    settings = project.config.sources[source]
    return project.remember(("local files", source), lambda: local_files(source, settings, project.paths.root))


def files_of(project: Project, source: str) -> SourceFiles:
    """Local and downloaded. A remote source's `download` job must have finished."""
    local, settings = local_files_of(project, source), project.config.sources[source]
    return with_downloads(local, downloaded_files(project.paths, source), settings) if settings.is_remote else local


def files_to_split(project: Project, source: str, files: Sequence[InputFile]) -> list[tuple[InputFile, Shape]]:
    part_bytes = project.config.part_bytes
    return to_split(sampled_files(files, project.config.sources[source], part_bytes), part_bytes)


def _statuses(project: Project, source: str, files: Sequence[InputFile]) -> str:
    return fingerprint([status_of(file, project.config.sources[source]) for file in files])


def _local_statuses(project: Project, source: str) -> str:
    """With the entries of `paths` that found the files, since `extract` finds them again by those."""

    def compute() -> str:
        files = local_files_of(project, source).found
        return fingerprint([_statuses(project, source, files), [file.origin and file.origin[0] for file in files]])

    return project.remember(("statuses", source), compute)


def _change_times(project: Project, source: str) -> str:
    """Another folder's files may have the same names, sizes and times of modification, and other bytes."""
    return fingerprint([file.ctime_ns for file in local_files_of(project, source).found])


def local_splits(project: Project, source: str) -> list[tuple[InputFile, Shape]]:
    files = local_files_of(project, source).found
    return project.remember(("splits", source), lambda: files_to_split(project, source, files))


def _entries(project: Project, source: str) -> list[Path]:
    """Each entry of `paths` as a file or a folder. A glob counts as the folder that it starts in."""
    entries = map(root_of, project.config.sources[source].paths)
    return [root / below if names_one_file(root, below) else root for root, below in entries]


def is_read_otherwise_now(ledger: Ledger) -> bool:
    """Jobs before format 3 read these formats, and text that is not UTF-8, by other rules."""
    if ledger.version >= 3:
        return False
    if ledger.settings.values["format"] in ("csv", "parquet", "wet", "wikiextractor"):
        return True
    is_plan = JobId.parse(ledger.job).stage == "plan"  # Its counts are those of `split`.
    return not is_plan and not {"encodings", "repaired_records"}.isdisjoint(ledger.facts(Findings).counts)


def _has_held_out(project: Project, plan: Ledger) -> bool:
    """Whether the plan's parts hold a data set's own validation or test split, as those of earlier releases do."""
    (source,) = JobId.parse(plan.job).names
    if source not in project.config.sources or plan.facts(PlanFacts).held_out:
        return False
    return bool(local_files_of(project, source).held_out)


def renders_wikitext(settings: Mapping[str, Any]) -> bool:
    """For the settings in the key of `plan` or `extract`."""
    by_program = settings.get("extractor") == "wikiextractor" or "wikiextractor" in settings.get("wiki", ())
    return settings.get("format") == "wikipedia" and not by_program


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
            files = _local_statuses(project, source)
        else:
            files = _statuses(project, source, [file for file, _ in local_splits(project, source)])
        return cutting_settings(project, source) | {"files": files}

    def pool_key(self, project: Project, job: JobId) -> Any:
        return _change_times(project, *job.names)

    def user_files(self, project: Project, job: JobId) -> Sequence[Path]:
        return _entries(project, *job.names)

    def is_outdated(self, project: Project, ledger: Ledger) -> bool:
        return super().is_outdated(project, ledger) or is_read_otherwise_now(ledger)

    def listing(self, project: Project, job: JobId) -> Path:
        return project.paths.chunk_listing(*job.names)

    def _shapes(self, project: Project, source: str) -> list[Shape]:
        if not _download(project, source):
            return [shape for _, shape in local_splits(project, source)]
        return [shape for _, shape in files_to_split(project, source, files_of(project, source).found)]

    def memory_mb(self, project: Project, job: JobId) -> float:
        (source,) = job.names
        limit = record_limit(project, source)
        needs = (_FRAMING_COPIES * min(shape.size, limit) + shape.window for shape in self._shapes(project, source))
        return BASE_MB + max(needs, default=0) / MB

    def minutes(self, project: Project, job: JobId) -> float:
        # bzip2, the slowest, gives 10 MB a second.
        return 1 + sum(shape.size for shape in self._shapes(project, *job.names)) / (600 * MB)


def memo_key(project: Project, source: str) -> str:
    return fingerprint([PlanStage.revision, _MEMO_FORMAT, cutting_settings(project, source)])


def memo_of(project: Project, source: str) -> Memo:
    return Memo.load(project.paths.plan_memo(source)).under(memo_key(project, source))


def _unscanned(project: Project, source: str) -> list[InputFile]:
    """The local files that the last plan does not know."""
    memo, settings = memo_of(project, source), project.config.sources[source]
    return [file for file in local_files_of(project, source).files if not memo.knows(file, settings)]


def _planning_mb(files: Sequence[InputFile], limit: float) -> float:
    largest = min(3 * max((file.size for file in files), default=0), limit)
    record = max(PARSING_COPIES * min(largest, LARGE_RECORD), _FRAMING_COPIES * largest)
    return BASE_MB + (3000 * len(files) + record) / MB


def _planning_minutes(files: Sequence[InputFile]) -> float:
    return 1 + sum(file.size for file in files) / (3000 * MB) + len(files) / 6000


class ScanStage(Stage):
    name = "scan"
    caution = 5
    wildcards = ("source", "share")
    is_helper = True
    read_until = "plan"

    def files(self, project: Project, job: JobId) -> Sequence[InputFile]:
        """Dealt out by size, so that the shares are about even."""
        source = job.names[0]
        files = project.remember(
            ("unscanned", source), lambda: sorted(_unscanned(project, source), key=attrgetter("size"))
        )
        return share_of(job, files)

    def memory_mb(self, project: Project, job: JobId) -> float:
        source = job.names[0]
        return _planning_mb(local_files_of(project, source).files, record_limit(project, source))

    def minutes(self, project: Project, job: JobId) -> float:
        return _planning_minutes(self.files(project, job))


class PlanStage(Stage):
    name = "plan"
    wildcards = ("source",)

    def revision_for(self, settings: Any) -> int:
        return self.revision + renders_wikitext(settings)

    def check(self, project: Project) -> None:
        refuse_language_names(project)
        for source in project.config.sources:
            local_splits(project, source)

    def needs(self, project: Project, job: JobId) -> Sequence[JobId]:
        (source,) = job.names
        download = _download(project, source)
        return [*download, JobId("split", job.names)] if download or local_splits(project, source) else []

    def helpers(self, project: Project, job: JobId) -> Sequence[JobId]:
        (source,) = job.names
        if sum(file.size for file in local_files_of(project, source).files) < _SCANNED_FROM_BYTES:
            return []
        files = ScanStage().files(project, shares(ScanStage.name, 1, source)[0])
        size = sum(file.size for file in files)
        count = min(math.ceil(size / _SCAN_BYTES), len(files), _MOST_SCANS)
        return shares(ScanStage.name, count, source) if size >= _SCANNED_FROM_BYTES else []

    def settings(self, project: Project, job: JobId) -> Any:
        (source,) = job.names
        # A new `text_field` changes no part, but must be tried on the first records.
        mine = {"text_field": project.config.sources[source].text_field, "files": _local_statuses(project, source)}
        if (local := local_files_of(project, source)).has_splits:
            mine["held_out_files"] = fingerprint(local.held_out)
        return cutting_settings(project, source) | mine

    def pool_key(self, project: Project, job: JobId) -> Any:
        return _change_times(project, *job.names)

    def user_files(self, project: Project, job: JobId) -> Sequence[Path]:
        return _entries(project, *job.names)

    def listing(self, project: Project, job: JobId) -> Path:
        return project.paths.part_listing(*job.names)

    def listed(self, project: Project, ledger: Ledger) -> str:
        (source,), paths = JobId.parse(ledger.job).names, project.paths
        return "".join(f"{paths.name_of(paths.pieces(source, part))}\n" for part in ledger.facts(PlanFacts).parts)

    def is_outdated(self, project: Project, ledger: Ledger) -> bool:
        return super().is_outdated(project, ledger) or is_read_otherwise_now(ledger) or _has_held_out(project, ledger)

    def memory_mb(self, project: Project, job: JobId) -> float:
        return _planning_mb(files_of(project, *job.names).files, record_limit(project, *job.names))

    def minutes(self, project: Project, job: JobId) -> float:
        return _planning_minutes(files_of(project, *job.names).files)


STAGES: list[Stage] = [SplitStage(), ScanStage(), PlanStage()]
