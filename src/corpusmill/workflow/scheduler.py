"""Snakemake's scheduler, which tries no job again that has refused its input."""

from collections import defaultdict
from typing import Any, NamedTuple

import snakemake.workflow
from snakemake.scheduling.job_scheduler import JobScheduler

from corpusmill.engine.paths import JobId
from corpusmill.engine.project import Project
from corpusmill.engine.state import State
from corpusmill.workflow import internals
from corpusmill.workflow.requests import own_job

#: By workflow. It has several where it uses this one as a module with several configs.
_PROJECTS: defaultdict[int, list[Project]] = defaultdict(list)


def take_over(workflow: Any, project: Project) -> None:
    """Call it before the workflow's first job. Other workflows of this process keep Snakemake's scheduler."""
    _PROJECTS[id(workflow)].append(project)
    snakemake.workflow.JobScheduler = _scheduler_for


def _scheduler_for(workflow: Any, *others: Any) -> Any:
    if not (projects := _PROJECTS.pop(id(workflow), None)):
        return JobScheduler(workflow, *others)
    if internals.cluster(workflow) != "slurm":
        return Scheduler(projects, workflow, *others)
    from corpusmill.workflow.cluster.scheduler import SlurmScheduler

    return SlurmScheduler(projects, workflow, *others)


class Own(NamedTuple):
    """A job of this workflow, as against one of the user's rules."""

    project: Project
    id: JobId


class Scheduler(JobScheduler):  # type: ignore[misc]
    def __init__(self, projects: list[Project], workflow: Any, *others: Any) -> None:
        self._projects = projects
        super().__init__(workflow, *others)

    def _own(self, job: Any) -> Own | None:
        for project in self._projects:
            if found := own_job(project, internals.rule_job(job)):
                return Own(project, found)
        return None

    def _handle_error(self, job: Any, postprocess_job: bool = True) -> None:
        for own in filter(None, map(self._own, jobs_of(job))):
            file = own.project.paths.state(own.id)
            state = State.read(file)
            if state.refused or state.ending == "interrupted":
                spend_retries(job)
            elif state.pid and not state.error:
                state.note_ending("killed", file)
        super()._handle_error(job, postprocess_job)


def jobs_of(submission: Any) -> list[Any]:
    return list(submission) if submission.is_group() else [submission]


def spend_retries(job: Any) -> None:
    job.attempt = job.restart_times + 1
