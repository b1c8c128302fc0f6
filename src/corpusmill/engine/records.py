"""The ledgers of a folder, taken together."""

import re
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from corpusmill.base.hashes import fingerprint
from corpusmill.base.integrity import DamagedFile
from corpusmill.engine.job import Job
from corpusmill.engine.ledger import Ledger
from corpusmill.engine.paths import JobId, Paths
from corpusmill.engine.project import Project
from corpusmill.engine.saved_configs import is_frozen
from corpusmill.engine.stage import Lifetime
from corpusmill.engine.state import State


def jobs_under(folder: Path) -> list[JobId]:
    """The jobs that have a file in a folder of ledgers or states."""
    names = (path.relative_to(folder).as_posix() for path in folder.rglob("*.json"))
    return sorted(JobId.parse(name.removesuffix(".json")) for name in names)


def stored_ledgers(paths: Paths) -> dict[JobId, Ledger]:
    """All ledgers of a folder, without the damaged ones."""
    ledgers = {job: Ledger.read_intact(paths.ledger(job)) for job in jobs_under(paths.ledgers)}
    return {job: ledger for job, ledger in ledgers.items() if ledger}


def retired_records(paths: Paths) -> list[Path]:
    return [path for path in paths.retired.glob("*.json") if re.fullmatch("(manifest-)?[0-9a-f]{16,}", path.stem)]


def latest_config(paths: Paths) -> Path | None:
    """The checked config that the last run started with."""
    saved = filter(is_frozen, paths.configs.glob("*.json"))
    return max(saved, key=lambda path: path.stat().st_mtime, default=None)


def reported_damage(paths: Paths) -> set[str]:
    """The files that the last run's jobs found damaged."""
    return {name for job in jobs_under(paths.states) for name in State.read(paths.state(job)).damaged}


def ancestry(project: Project, jobs: Iterable[str]) -> dict[JobId, Ledger]:
    """The ledgers of these finished jobs and of all that they needed."""
    found: dict[JobId, Ledger] = {}
    waiting = [JobId.parse(job) for job in jobs]
    while waiting:
        if (job := waiting.pop()) not in found:
            found[job] = project.ledger(job.stage, *job.names)
            waiting += map(JobId.parse, found[job].needs)
    return found


def with_helpers(project: Project, ledgers: dict[JobId, Ledger]) -> dict[JobId, Ledger]:
    helpers = (JobId.parse(helper) for ledger in ledgers.values() for helper in ledger.helpers)
    return ledgers | {job: found for job in helpers if (found := Ledger.read_intact(project.paths.ledger(job)))}


def fits_its_ancestry(project: Project, job: JobId) -> bool:
    """Whether the job has finished, and nothing that it rests on has been made differently since."""
    try:
        ledgers = {str(each): ledger for each, ledger in ancestry(project, [str(job)]).items()}
    except (FileNotFoundError, DamagedFile):
        return False
    return all(ledgers[need].stamp == stamp for ledger in ledgers.values() for need, stamp in ledger.needs.items())


def by_stage(project: Project, jobs: Iterable[JobId]) -> dict[str, list[Job]]:
    stages = defaultdict(list)
    for job in sorted(jobs):
        stages[job.stage].append(project.job_named(job))
    return dict(stages)


def retire(paths: Paths, job: JobId) -> None:
    """Keep the job's ledger, if it has one, only as a record of the files that a run may have to remove."""
    path = paths.ledger(job)
    # Another job may be retiring the same one.
    with suppress(FileNotFoundError):
        name = fingerprint([str(job), path.stat().st_mtime_ns])
        paths.retired.mkdir(exist_ok=True)
        path.replace(paths.retired / f"{name}.json")


def withdraw_reports(paths: Paths, starting: JobId) -> None:
    """Remove the files that mean a finished run, since a job starts that they vouch for."""
    closing = [stage.name for stage in paths.stages_of(Lifetime.CLOSING)]
    later = closing[closing.index(starting.stage) + 1 :] if starting.stage in closing else closing
    for job in map(JobId, reversed(later)):
        if ledger := Ledger.read_intact(paths.ledger(job)):
            for name in ledger.files:
                (paths.root / name).unlink(missing_ok=True)
            retire(paths, job)
