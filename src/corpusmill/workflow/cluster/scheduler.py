"""Snakemake's scheduler, which on SLURM submits short jobs as groups and settles each member's fate by itself.

Groups that rules declare are fixed before any job's size is known, and one failed member costs the others their
outputs. These are formed when their jobs are ready, and dissolved when they end.
"""

import dataclasses
import warnings
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from snakemake.logging import logger

from corpusmill.engine.project import Project
from corpusmill.workflow import internals
from corpusmill.workflow.cluster import submissions
from corpusmill.workflow.cluster.executor import Executor
from corpusmill.workflow.cluster.groups import JobGroup, grouped
from corpusmill.workflow.cluster.outcomes import Ending, Outcome, judge
from corpusmill.workflow.cluster.submissions import SubmittedJob
from corpusmill.workflow.cluster.timing import Timing
from corpusmill.workflow.scheduler import Scheduler, jobs_of, spend_retries


class SlurmScheduler(Scheduler):
    def __init__(self, projects: list[Project], workflow: Any, plugin: Any, *others: Any) -> None:
        # Snakemake draws it whenever `--default-resources` meets a job whose inputs are not made yet.
        warnings.filterwarnings("ignore", "coroutine 'InputFiles", RuntimeWarning)
        self._timings = {project: Timing(project) for project in projects}
        self._dag = workflow.dag
        #: Jobs and groups that are ready, and that the graph takes for running.
        self._unsubmitted: list[Any] = []
        self._members: dict[Any, dict[Any, SubmittedJob]] = {}
        self._slurm_jobs: dict[Any, str] = {}
        self._endings: dict[Any, Ending] = {}
        self._preempted: set[Any] = set()
        super().__init__(projects, workflow, dataclasses.replace(plugin, executor=Executor), *others)

    def _project_of(self, job: Any) -> Project | None:
        """A job's project, or `None` for a local job, the user's own, and one in the user's groups or arrays."""
        if job.is_group() or job.group or job.is_local or self._executor.is_for_array(job):
            return None
        own = self._own(job)
        return own.project if own else None

    # Forming groups

    @property
    def open_jobs(self) -> list[Any]:
        by_project = defaultdict(list)
        for job in self._dag.ready_jobs:
            by_project[self._project_of(job)].append(job)
        others = by_project.pop(None, [])
        for project, ready in by_project.items():
            assert project
            self._unsubmitted += self._grouped(project, ready)
        return [*others, *self._unsubmitted]

    def _grouped(self, project: Project, ready: list[Any]) -> Iterator[Any]:
        def seconds_of(job: Any) -> float:
            own = self._own(job)
            assert own
            return self._timings[project].seconds(own.id)

        def may_join(job: Any) -> bool:
            return self._project_of(job) is project

        for job in ready:
            job.attempt = job.attempt  # Works its requests out anew, now that its inputs are there.
        for submission in grouped(ready, may_join, seconds_of, 60 * project.config.job_minutes):
            self._dag._running.update(jobs_of(submission))
            self._dag._ready_jobs.difference_update(jobs_of(submission))
            yield submission

    def run(self, jobs: list[Any], executor: Any = None) -> None:
        started = set(jobs)
        self._unsubmitted = [job for job in self._unsubmitted if job not in started]
        for submission in jobs:
            if not submission.is_local:
                self._members[submission] = dict(self._describe(submission))
        super().run(jobs, executor)

    def _describe(self, submission: Any) -> Iterator[tuple[Any, SubmittedJob]]:
        for job in jobs_of(submission):
            if own := self._own(job):
                written = submissions.ledger_time(own.project.paths, own.id)
                wildcards = internals.rule_job(job).wildcards
                yield job, SubmittedJob(str(own.id), job.rule.name, wildcards, written, job in self._preempted)

    # What the executor reports, from its own threads

    def note_submission(self, submission: Any, slurm_job: str) -> None:
        self._slurm_jobs[submission] = slurm_job
        if project := self._first_project(submission):
            submissions.record(project.paths, slurm_job, self._members[submission].values())

    def note_ending(self, submission: Any, ending: Ending) -> bool:
        """Take in how a submission ended. Returns False for a job of the user's rules, which is left to Snakemake."""
        self._endings[submission] = ending
        return bool(self._members[submission])

    def _first_project(self, submission: Any) -> Project | None:
        return next((own.project for own in map(self._own, self._members[submission]) if own), None)

    # Dissolving groups

    def _finish_jobs(self) -> None:
        for submission in [job for job in (*self._tofinish, *self._toerror) if job in self._members]:
            if project := self._first_project(submission):
                self._settle(project, submission)
            for known in (self._members, self._slurm_jobs, self._endings):
                known.pop(submission, None)
        super()._finish_jobs()

    def _settle(self, project: Project, submission: Any) -> None:
        members, ending = self._members[submission], self._endings.get(submission)
        outcomes = dict.fromkeys(members, Outcome.FINISHED)
        if ending:
            needs = self._dag.dependencies
            ready = {member.id for job, member in members.items() if members.keys().isdisjoint(needs[job])}
            outcomes = dict(zip(members, judge(project, list(members.values()), ready, ending), strict=True))
        if slurm_job := self._slurm_jobs.get(submission):
            submissions.forget(project.paths, slurm_job)
        if ending:
            _log(ending, outcomes)
        if submission.is_group() and not isinstance(submission, JobGroup):  # The user's own, which fails as a whole.
            if Outcome.HOPELESS in outcomes.values():
                spend_retries(submission)
            return

        (self._toerror if ending else self._tofinish).remove(submission)
        self.running.remove(submission)
        self._free_resources(submission)
        self._dag._running.remove(submission)
        for job, outcome in outcomes.items():
            if outcome is Outcome.FINISHED:
                self._timings[project].learn(members[job].id)
            self._hand_back(job, outcome)

    def _hand_back(self, job: Any, outcome: Outcome) -> None:
        """Give the job back to Snakemake, as if it had been submitted alone and had ended so."""
        (self._preempted.add if outcome is Outcome.PREEMPTED else self._preempted.discard)(job)
        if outcome in (Outcome.POSTPONED, Outcome.PREEMPTED):
            self._dag._running.discard(job)
            self._dag.update_ready([job])
            self.workflow.persistence.cleanup(job)  # Or it would count as incomplete.
            return
        if outcome is Outcome.HOPELESS:
            spend_retries(job)
        self.running.add(job)
        self._dag._running.add(job)
        self.update_available_resources([job])
        (self._tofinish if outcome is Outcome.FINISHED else self._toerror).append(job)


def _log(ending: Ending, outcomes: dict[Any, Outcome]) -> None:
    if ending.refusal:
        logger.error(f"SLURM refused a job: {ending.refusal}")
        return
    if Outcome.PREEMPTED in outcomes.values():
        logger.warning(f"SLURM job {ending.slurm_job} was preempted. What it has not finished is submitted again.")
    for job, outcome in outcomes.items():
        if outcome in (Outcome.FAILED, Outcome.HOPELESS):
            job.log_error(f"SLURM job {ending.slurm_job} is {ending.state or 'gone'}.")
