"""Inputs that were touched, copied or moved. Their bytes decide whether `split` and `plan` still count.

A rerun of either would make Snakemake repeat all that follows, so the files are hashed before the graph is built.
"""

import os
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from corpusmill.base.errors import UserError
from corpusmill.base.hashes import sha256_of
from corpusmill.base.integrity import DamagedFile, sums_file, write_sums
from corpusmill.base.paths import JobId
from corpusmill.base.units import MB, size
from corpusmill.jobs.history import retire
from corpusmill.jobs.keys import are_same, has_same_settings, key_of
from corpusmill.jobs.ledger import FileRecord, Ledger
from corpusmill.jobs.project import Project
from corpusmill.reading.facts import PlanFacts, SplitFacts
from corpusmill.reading.listing import InputFile
from corpusmill.reading.memo import Memo
from corpusmill.reading.pieces import planned_files, read_pieces, write_pieces
from corpusmill.stages import all_stages
from corpusmill.stages.reading import files_of, local_files_of, local_splits

#: Their settings hold the inputs' sizes and times, under this name.
_STAGES, _STATUSES = ("split", "plan"), "files"
_MOST_THREADS = 8
_NOTABLE_BYTES = 1000 * MB


def has_same_content(project: Project, ledger: Ledger) -> bool:
    """Whether a job has its settings, and inputs with the names and bytes that it read, whatever their times."""
    job = JobId.parse(ledger.job)
    if job.stage not in _STAGES:
        return False
    (source,) = job.names
    now, then = all_stages()[job.stage].settings(project, job), ledger.settings.values
    plan = Ledger.read_intact(project.paths.ledger(JobId("plan", job.names)))
    if plan is None or not are_same(then | {_STATUSES: ""}, now | {_STATUSES: ""}):
        return False
    if job.stage == "split" and plan.needs.get(ledger.job) != ledger.stamp:
        return False
    try:
        planned = {file.name: file for file in planned_files(project.paths, source, plan.facts(PlanFacts))}
        # The plan of an earlier release has the held-out files too.
        files = [file for file in files_of(project, source).found if not file.held_out_in or file.name in planned]
        if job.stage == "split" and not project.config.sources[source].is_remote:
            files = [file for file, _ in local_splits(project, source)]
            planned = {name: planned[name] for name in ledger.facts(SplitFacts).chunks}
        if {file.name: file.size for file in files} != {name: file.size for name, file in planned.items()}:
            return False
        _hash(project, source, files)
    except (OSError, UserError):  # The job will say what is wrong.
        return False
    return all(file.sha256 == planned[file.name].sha256 for file in files)


def _hash(project: Project, source: str, files: Sequence[InputFile]) -> None:
    """Fill in each file's `sha256`."""
    if not (unknown := _not_in_memo(project, source, files)):
        return
    if (total := sum(file.size for file in unknown)) > _NOTABLE_BYTES:
        print(f"Hashing {size(total)} of sources.{source}, since its files were touched or copied.", file=sys.stderr)
    threads = min(_MOST_THREADS, os.cpu_count() or 1)

    def hash_share(first: int) -> None:
        for file in unknown[first::threads]:
            file.sha256 = sha256_of(file.path)

    with ThreadPoolExecutor(threads) as pool:
        list(pool.map(hash_share, range(threads)))


def _not_in_memo(project: Project, source: str, files: Sequence[InputFile]) -> list[InputFile]:
    """The others get their `sha256` from it."""
    if unhashed := [file for file in files if not file.sha256]:
        memo, settings = Memo.load(project.paths.plan_memo(source)), project.config.sources[source]
        for file in unhashed:
            file.sha256 = memo.hash_of(file, settings)
    return [file for file in unhashed if not file.sha256]


def settle_touched_inputs(project: Project) -> None:
    """Bring the records of jobs whose inputs have their old bytes up to date, so that those are hashed only once."""
    for source in project.config.sources:
        files = local_files_of(project, source).files
        ledgers = [Ledger.read_intact(project.paths.ledger(JobId(stage, (source,)))) for stage in _STAGES]
        if ledgers[-1] is None:
            continue
        touched = _not_in_memo(project, source, files)
        # All are judged first, since `split` is judged by the ledger of `plan`.
        for ledger, is_same in [(it, _judge(project, it, bool(touched))) for it in ledgers if it]:
            if is_same is not None:
                _settle(project, ledger, is_same)
        if any(file.sha256 for file in touched):
            _remember_hashes(project, source, files)


def _judge(project: Project, ledger: Ledger, is_touched: bool) -> bool | None:
    """`None` where the job's settings already tell the truth."""
    looks_same = has_same_settings(all_stages()[JobId.parse(ledger.job).stage], project, ledger)
    if looks_same and not is_touched:
        return None
    is_same = has_same_content(project, ledger)
    return None if is_same == looks_same else is_same


def _settle(project: Project, ledger: Ledger, is_same: bool) -> None:
    """The stamp stays, and so all that follows stays current."""
    job = JobId.parse(ledger.job)
    try:
        if is_same and job.stage == "plan":
            _relocate_pieces(project, ledger, *job.names)
    except (FileNotFoundError, DamagedFile):
        is_same = False
    if not is_same:
        retire(project.paths, job)
        return
    ledger.settings.values = all_stages()[job.stage].settings(project, job)
    ledger.key = key_of(ledger.settings)
    ledger.write(project.paths.ledger(job))


def _relocate_pieces(project: Project, plan: Ledger, source: str) -> None:
    """They tell `extract` where each file is, and which size and time it must have."""
    files = {file.name: file for file in local_files_of(project, source).files}
    for part in plan.facts(PlanFacts).parts:
        path = project.paths.pieces(source, part)
        pieces = list(read_pieces(path))
        found = [
            replace(piece, origin=file.origin, status=(file.size, file.mtime_ns))
            if piece.origin and (file := files.get(piece.name))
            else piece
            for piece in pieces
        ]
        write_pieces(path, found)
        plan.files[project.paths.name_of(path)] = FileRecord(
            path.stat().st_size, xxh3=write_sums(path, sums_file(path))
        )


def _remember_hashes(project: Project, source: str, files: Sequence[InputFile]) -> None:
    path = project.paths.plan_memo(source)
    memo = replace(Memo.load(path), hashes={})
    for file in files:
        if file.sha256:
            memo.note_hash(file, project.config.sources[source], file.sha256)
    memo.save(path)
