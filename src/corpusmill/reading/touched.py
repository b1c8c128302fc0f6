"""Inputs that were touched, copied or moved. Their bytes decide whether `split` and `plan` still count.

A rerun of either would make Snakemake repeat all that follows, so the files are hashed before the graph is built.
"""

from __future__ import annotations

import os
import sys
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from corpusmill.base.hashes import sha256_of
from corpusmill.base.integrity import DamagedFile, sums_file, write_sums
from corpusmill.base.units import MB, size
from corpusmill.engine import upgrade
from corpusmill.engine.job import Job
from corpusmill.engine.keys import has_same_settings, key_of
from corpusmill.engine.ledger import FileRecord, Ledger
from corpusmill.engine.project import Project
from corpusmill.engine.records import retire
from corpusmill.errors import UserError
from corpusmill.reading.facts import PlanFacts, SplitFacts
from corpusmill.reading.inputs import files_of, local_files_of, local_splits, memo_of

if TYPE_CHECKING:
    from corpusmill.reading.source_files import InputFile

#: The entry of both keys that holds the inputs' sizes and times.
_STATUSES = {"files": ""}
_MOST_THREADS = 8
_NOTABLE_BYTES = 1000 * MB


def has_same_content(job: Job, ledger: Ledger) -> bool:
    """Whether a job has its settings, and inputs with the names and bytes that it read, whatever their times."""
    from corpusmill.reading.pieces import planned_files

    project, source, is_split = job.project, job.source, job.stage.name == "split"
    if (plan := job.of("plan").last_ledger) is None or not has_same_settings(job, ledger, ignoring=_STATUSES):
        return False
    if is_split and plan.needs.get(ledger.job) != ledger.stamp:
        return False
    try:
        planned = {file.name: file for file in planned_files(job.of("plan"))}
        files = [file for file in files_of(project, source).found if not file.held_out_in or file.name in planned]
        if is_split and not job.config.sources[source].is_remote:
            files = [file for file, _ in local_splits(project, source)]
            planned = {name: planned[name] for name in ledger.facts(SplitFacts).chunks}
        if {file.name: file.size for file in files} != {name: file.size for name, file in planned.items()}:
            return False
        _hash(job.of("plan"), files)
    except (OSError, UserError):  # The job will say what is wrong.
        return False
    return all(file.sha256 == planned[file.name].sha256 for file in files)


def _hash(plan: Job, files: Sequence[InputFile]) -> None:
    """Fill in each file's `sha256`."""
    from concurrent.futures import ThreadPoolExecutor

    if not (unknown := _not_in_memo(plan, files)):
        return
    if (total := sum(file.size for file in unknown)) > _NOTABLE_BYTES:
        notice = f"Hashing {size(total)} of sources.{plan.source}, since its files were touched or copied."
        print(notice, file=sys.stderr)
    threads = min(_MOST_THREADS, os.cpu_count() or 1)

    def hash_share(first: int) -> None:
        for file in unknown[first::threads]:
            file.sha256 = sha256_of(file.path)

    with ThreadPoolExecutor(threads) as pool:
        list(pool.map(hash_share, range(threads)))


def _not_in_memo(plan: Job, files: Sequence[InputFile]) -> list[InputFile]:
    """The files whose hash the memo lacks. The others get their `sha256` from it."""
    if unhashed := [file for file in files if not file.sha256]:
        memo, settings = memo_of(plan.project, plan.source), plan.config.sources[plan.source]
        for file in unhashed:
            file.sha256 = memo.hash_of(file, settings)
    return [file for file in unhashed if not file.sha256]


def settle_touched_inputs(project: Project) -> None:
    """Bring the records of jobs whose inputs have their old bytes up to date, so that those are hashed only once."""
    for plan in project.jobs("plan"):
        files = local_files_of(project, plan.source).files
        if (planned := plan.last_ledger) is None:
            continue
        touched = _not_in_memo(plan, files)
        is_touched = bool(touched) and not upgrade.is_first_format(planned)  # Its memo is of no use.
        # Both are judged first, since `split` is judged by the ledger of `plan`.
        finished = [(job, ledger) for job in (plan.of("split"), plan) if (ledger := job.last_ledger)]
        for job, ledger, is_same in [(job, ledger, _judge(job, ledger, is_touched)) for job, ledger in finished]:
            if is_same is not None:
                _settle(job, ledger, is_same)
        if any(file.sha256 for file in touched):
            _remember_hashes(plan, files)


def _judge(job: Job, ledger: Ledger, is_touched: bool) -> bool | None:
    """Whether the job's inputs have the same bytes. `None` where its key already tells the truth."""
    looks_same = has_same_settings(job, ledger)
    if looks_same and not is_touched:
        return None
    is_same = has_same_content(job, ledger)
    return None if is_same == looks_same else is_same


def _settle(job: Job, ledger: Ledger, is_same: bool) -> None:
    """Retire the ledger, or amend it. Its stamp stays, and so all that follows stays current."""
    try:
        if is_same and job.stage.name == "plan":
            _relocate_pieces(job, ledger)
    except (FileNotFoundError, DamagedFile):
        is_same = False
    if not is_same:
        retire(job.paths, job.id)
        return
    ledger.settings.values = upgrade.key_as_recorded(job.stage.key(job), ledger)
    ledger.key = key_of(ledger.settings)
    ledger.write(job.paths.ledger(job.id))


def _relocate_pieces(plan: Job, ledger: Ledger) -> None:
    """Tell `extract` anew where each file is, and which size and time it must have."""
    from corpusmill.reading.pieces import read_pieces, write_pieces

    files = {file.name: file for file in local_files_of(plan.project, plan.source).files}
    for part in ledger.facts(PlanFacts).parts:
        path = plan.file("pieces", part=part)
        found = [
            replace(piece, origin=file.origin, status=(file.size, file.mtime_ns))
            if piece.origin and (file := files.get(piece.name))
            else piece
            for piece in read_pieces(path)
        ]
        write_pieces(path, found)
        ledger.files[plan.paths.name_of(path)] = FileRecord(path.stat().st_size, xxh3=write_sums(path, sums_file(path)))


def _remember_hashes(plan: Job, files: Sequence[InputFile]) -> None:
    from corpusmill.reading.memo import Memo

    memo = replace(Memo.load(plan.file("memo")), hashes={})
    for file in files:
        if file.sha256:
            memo.note_hash(file, plan.config.sources[plan.source], file.sha256)
    memo.save(plan.file("memo"))
