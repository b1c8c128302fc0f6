"""The ledgers of a run, taken together."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from corpusmill.base.paths import JobId, Paths
from corpusmill.jobs.ledger import Ledger
from corpusmill.jobs.project import Project


def jobs_under(folder: Path) -> list[JobId]:
    """The jobs that have a file in a folder of ledgers or states."""
    return sorted(JobId.parse(path.relative_to(folder).as_posix()[: -len(".json")]) for path in folder.rglob("*.json"))


def stored_ledgers(paths: Paths) -> list[JobId]:
    return jobs_under(paths.ledgers)


def ancestry(project: Project, jobs: Iterable[str]) -> dict[JobId, Ledger]:
    """The ledgers of these finished jobs and of all that they needed."""
    found: dict[JobId, Ledger] = {}
    waiting = [JobId.parse(job) for job in jobs]
    while waiting:
        if (job := waiting.pop()) not in found:
            found[job] = project.ledger(job.stage, *job.names)
            waiting += map(JobId.parse, found[job].needs)
    return found


def by_stage(ledgers: dict[JobId, Ledger]) -> dict[str, list[Ledger]]:
    stages = defaultdict(list)
    for job in sorted(ledgers):
        stages[job.stage].append(ledgers[job])
    return dict(stages)
