"""From a source's files to parts: `split`, `scan` and `plan`."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from operator import attrgetter
from pathlib import Path
from typing import TYPE_CHECKING, Any

from corpusmill.base.hashes import fingerprint
from corpusmill.base.units import BASE_MB, MB
from corpusmill.corpus.units import EACH_SOURCE, unknown_source
from corpusmill.engine.files import File, Kind, further, listing
from corpusmill.engine.job import Job, share_of, shares
from corpusmill.engine.keys import has_run_as_set
from corpusmill.engine.ledger import Ledger
from corpusmill.engine.project import Project
from corpusmill.engine.stage import Cost, Hooks, Lifetime, Role, Stage, Unit, WorkFiles
from corpusmill.reading import touched
from corpusmill.reading.facts import PlanFacts
from corpusmill.reading.finding import names_one_file, root_of
from corpusmill.reading.inputs import (
    cutting_settings,
    files_of,
    files_to_split,
    local_files_of,
    local_splits,
    local_statuses,
    memo_of,
    record_limit,
    statuses,
)
from corpusmill.reading.language_names import refuse_language_names
from corpusmill.reading.planned import PARSING_COPIES
from corpusmill.reading.settings import LARGE_RECORD

if TYPE_CHECKING:
    from corpusmill.reading.files import Shape
    from corpusmill.reading.source_files import InputFile

#: `plan` hashes less than the first itself. Each job of `scan` takes about the second, and lists all files.
_SCANNED_FROM_BYTES, _SCAN_BYTES, _MOST_SCANS = 200 * MB, 1000 * MB, 64
#: The copies of a record while its end is looked for.
_FRAMING_COPIES = 3


def reading_revision(key: Mapping[str, Any]) -> int:
    """The revision of `plan`, and the least of `extract`, which is higher where our own code renders wikitext."""
    by_program = key.get("extractor") == "wikiextractor" or "wikiextractor" in key.get("wiki", ())
    return 2 if key.get("format") == "wikipedia" and not by_program else 1


def _download(job: Job) -> list[Job]:
    return [job.of("download")] if job.config.sources[job.source].is_remote else []


def _entries(job: Job) -> list[Path]:
    """Each entry of `paths` as a file or a folder. A glob counts as the folder that it starts in."""
    entries = map(root_of, job.config.sources[job.source].paths)
    return [root / below if names_one_file(root, below) else root for root, below in entries]


def _change_times(job: Job) -> str:
    """A hash of the inputs' ctimes. Another folder's may have the same names, sizes and mtimes, and other bytes."""
    return fingerprint([file.ctime_ns for file in local_files_of(job.project, job.source).found])


def _split_key(job: Job) -> dict[str, Any]:
    project, source = job.project, job.source
    if _download(job):
        files = local_statuses(project, source)
    else:
        files = statuses(project, source, [file for file, _ in local_splits(project, source)])
    return cutting_settings(project, source) | {"files": files}


def _shapes_to_split(job: Job) -> list[Shape]:
    project, source = job.project, job.source
    if not _download(job):
        return [shape for _, shape in local_splits(project, source)]
    return [shape for _, shape in files_to_split(project, source, files_of(project, source).found)]


def _splitting_mb(job: Job) -> float:
    limit = record_limit(job.project, job.source)
    peaks = (_FRAMING_COPIES * min(shape.size, limit) + shape.window for shape in _shapes_to_split(job))
    return BASE_MB + max(peaks, default=0) / MB


SPLIT = Stage(
    "split",
    Lifetime.CORPUS,
    each=EACH_SOURCE,
    writes={"chunks": listing("work/split/{source}/chunks.txt"), "chunk": further("work/split/{source}/{chunk}.zst")},
    needs=_download,
    user_files=_entries,
    key=_split_key,
    libraries=["chardet"],
    # bzip2, the slowest, gives 10 MB a second.
    cost=Cost(_splitting_mb, lambda job: 1 + sum(shape.size for shape in _shapes_to_split(job)) / (600 * MB)),
    work_files=WorkFiles(read_until="extract", freed_by="concatenate", pool_key=_change_times),
    hooks=Hooks(still_fits=touched.has_same_content),
)


def _unscanned(job: Job) -> list[InputFile]:
    """The local files that the last plan does not know, by size, so that shares of them are about even."""

    def compute() -> list[InputFile]:
        memo, settings = memo_of(job.project, job.source), job.config.sources[job.source]
        files = local_files_of(job.project, job.source).files
        return sorted((file for file in files if not memo.knows(file, settings)), key=attrgetter("size"))

    return job.project.remember(("unscanned", job.source), compute)


def files_to_scan(scan: Job) -> Sequence[InputFile]:
    return share_of(scan, _unscanned(scan))


def _planning_mb(job: Job, files: Sequence[InputFile]) -> float:
    largest = min(3 * max((file.size for file in files), default=0), record_limit(job.project, job.source))
    record = max(PARSING_COPIES * min(largest, LARGE_RECORD), _FRAMING_COPIES * largest)
    return BASE_MB + (3000 * len(files) + record) / MB


def _planning_minutes(files: Sequence[InputFile]) -> float:
    return 1 + sum(file.size for file in files) / (3000 * MB) + len(files) / 6000


SCAN = Stage(
    "scan",
    Lifetime.HELPER,
    each=Unit(("source", "share"), refusal=unknown_source),
    writes={"memo": "work/scan/{source}/{share}.memo"},
    cost=Cost(
        lambda job: _planning_mb(job, local_files_of(job.project, job.source).files),
        lambda job: _planning_minutes(files_to_scan(job)),
        usual_speedup=lambda job: 5,
    ),
    work_files=WorkFiles(read_until="plan"),
)


def _scans(plan: Job) -> list[Job]:
    if sum(file.size for file in local_files_of(plan.project, plan.source).files) < _SCANNED_FROM_BYTES:
        return []
    files = _unscanned(plan)
    size = sum(file.size for file in files)
    count = min(math.ceil(size / _SCAN_BYTES), len(files), _MOST_SCANS)
    return shares(plan, SCAN.name, count) if size >= _SCANNED_FROM_BYTES else []


def _plan_needs(job: Job) -> list[Job]:
    download = _download(job)
    return [*download, job.of("split")] if download or local_splits(job.project, job.source) else []


def _plan_key(job: Job) -> dict[str, Any]:
    project, source = job.project, job.source
    # A new `text_field` changes no part, but must be tried on the first records.
    settings = job.config.sources[source]
    own = {"text_field": settings.template or settings.text_field, "files": local_statuses(project, source)}
    if (local := local_files_of(project, source)).has_splits:
        own["held_out_files"] = fingerprint(local.held_out)
    return cutting_settings(project, source) | own


def _parts_files(job: Job, ledger: Ledger) -> list[Path]:
    return [job.file("pieces", part=part) for part in ledger.facts(PlanFacts).parts]


def require_prose(project: Project, source: str) -> None:
    """Raise if a plain-text format is about to read files of another kind. Files that were planned have passed."""
    settings = project.config.sources[source]
    if settings.traits.is_prose and not has_run_as_set(project.job("plan", source=source)):
        from corpusmill.reading.prose import refuse_other_formats

        refuse_other_formats(source, settings, local_files_of(project, source).files)


def _require_readable_sources(project: Project) -> None:
    refuse_language_names(project)
    for source in project.config.sources:
        local_splits(project, source)


PLAN = Stage(
    "plan",
    Lifetime.CORPUS,
    each=EACH_SOURCE,
    role=Role.CHECKPOINT,
    writes={
        "parts": listing("work/plan/{source}/parts.txt", _parts_files),
        "pieces": further("work/plan/{source}/{part}.jsonl"),
        "files": further("work/plan/{source}/files.jsonl"),
        "memo": File("work/plan/{source}.memo", Kind.MEMO),
    },
    needs=_plan_needs,
    user_files=_entries,
    key=_plan_key,
    revision=reading_revision,
    cost=Cost(
        lambda job: _planning_mb(job, files_of(job.project, job.source).files),
        lambda job: _planning_minutes(files_of(job.project, job.source).files),
        helpers=_scans,
    ),
    work_files=WorkFiles(pool_key=_change_times),
    preflight=_require_readable_sources,
    hooks=Hooks(settle=touched.settle_touched_inputs, still_fits=touched.has_same_content),
)

STAGES = [SPLIT, SCAN, PLAN]
