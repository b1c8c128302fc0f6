"""Bringing the work files in line with the ledgers. Snakemake sees only whether a file is there."""

import shutil
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from corpusmill.base.integrity import remove_with_sums
from corpusmill.base.paths import JobId, Paths
from corpusmill.jobs.history import jobs_under
from corpusmill.jobs.ledger import Ledger
from corpusmill.jobs.project import Project
from corpusmill.stages import all_stages
from corpusmill.workflow.cluster import submissions


def free(project: Project, ledgers: Iterable[Ledger]) -> None:
    """Delete the work files of these jobs. They are made again when another job needs them."""
    for ledger in ledgers:
        for name in ledger.files:
            remove_with_sums(project.paths.root / name)


def clear_remains(paths: Paths) -> None:
    """The states, submissions and scratch folders of jobs that failed or were killed."""
    stages = all_stages()
    for slurm_job in submissions.recorded(paths):
        submissions.forget(paths, slurm_job)
    for job in jobs_under(paths.states):
        if job.stage in stages:
            paths.state(job).unlink()
    for name, stage in stages.items():
        for folder in paths.scratches.glob(name + "/*" * len(stage.wildcards) + ".tmp"):
            shutil.rmtree(folder, ignore_errors=True)


def update_listings(project: Project, ledgers: Mapping[JobId, Ledger]) -> None:
    """Write those that a folder of format 1 lacks or that were lost, and remove those whose files are gone."""
    for job, ledger in ledgers.items():
        stage = all_stages()[job.stage]
        if (listing := stage.listing(project, job)) is None:
            continue
        if not stage.has_listed_files(project, ledger):
            listing.unlink(missing_ok=True)
            continue
        content = stage.listed(project, ledger).encode()
        with suppress(FileNotFoundError):
            if listing.read_bytes() == content:
                continue
        listing.parent.mkdir(parents=True, exist_ok=True)
        listing.write_bytes(content)


def newer_than(file: Path, project: Project, ledgers: Mapping[JobId, Ledger]) -> set[JobId]:
    """The jobs with a later date than the file. One file tells, since a job writes them all at once."""
    moment, newer = file.stat().st_mtime, set()
    for job, ledger in ledgers.items():
        if ledger.files:
            with suppress(FileNotFoundError):
                if (project.paths.root / min(ledger.files)).stat().st_mtime > moment:
                    newer.add(job)
    return newer
