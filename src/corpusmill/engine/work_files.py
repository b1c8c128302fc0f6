"""Bringing the work files in line with the ledgers. Snakemake sees only whether a file is there."""

import shutil
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from corpusmill.base.integrity import remove_with_sums
from corpusmill.engine.job import Job
from corpusmill.engine.ledger import Ledger
from corpusmill.engine.listings import update_listing
from corpusmill.engine.paths import JobId, Paths
from corpusmill.engine.project import Project
from corpusmill.engine.records import jobs_under


def free(project: Project, ledgers: Iterable[Ledger]) -> None:
    """Delete the work files of these jobs. They are made again when another job needs them."""
    for ledger in ledgers:
        for name in ledger.files:
            remove_with_sums(project.paths.root / name)


def free_spent(finished: Job) -> None:
    """Delete the work files that were kept only until this job."""
    stages = (it for it in finished.project.stages.values() if it.work_files.freed_by == finished.stage.name)
    free(finished.project, filter(None, (finished.of(stage.name).last_ledger for stage in stages)))


def clear_remains(paths: Paths) -> None:
    """Remove the states and scratch folders of jobs that failed or were killed."""
    stages = paths.stages
    for job in jobs_under(paths.states):
        if job.stage in stages:
            paths.state(job).unlink()
    for name, stage in stages.items():
        for folder in paths.scratches.glob(name + "/*" * len(stage.each.wildcards) + ".tmp"):
            shutil.rmtree(folder, ignore_errors=True)


def update_listings(project: Project, ledgers: Mapping[JobId, Ledger]) -> None:
    for job, ledger in ledgers.items():
        update_listing(project.job_named(job), ledger)


def newer_than(file: Path, project: Project, ledgers: Mapping[JobId, Ledger]) -> set[JobId]:
    """The jobs with a later date than the file. One file tells, since a job writes them all at once."""
    moment, newer = file.stat().st_mtime, set()
    for job, ledger in ledgers.items():
        if ledger.files:
            with suppress(FileNotFoundError):
                if (project.paths.root / min(ledger.files)).stat().st_mtime > moment:
                    newer.add(job)
    return newer
