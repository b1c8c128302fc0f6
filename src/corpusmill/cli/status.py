"""What is done, running and failed: for `corpusmill status`, and for the progress of `corpusmill run`."""

import copy
import shutil
import socket
import time
from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean
from typing import Literal

from corpusmill.base.columns import table
from corpusmill.base.messages import printable
from corpusmill.base.paths import JobId
from corpusmill.base.units import duration
from corpusmill.jobs.history import jobs_under
from corpusmill.jobs.pooling import pool_of
from corpusmill.jobs.project import Project
from corpusmill.jobs.state import State
from corpusmill.pool.users import linked_pool, other_users
from corpusmill.stages import all_stages
from corpusmill.workflow import failures, slurm
from corpusmill.workflow.freshness import Freshness, review
from corpusmill.workflow.sharing import offers


@dataclass(frozen=True)
class StageStatus:
    name: str
    jobs: int
    done: int
    running: int
    failed: int
    #: From the stage's finished jobs, at the present number of parallel jobs. `None` until one has finished.
    seconds_left: float | None


@dataclass(frozen=True)
class Running:
    job: str
    host: str
    slurm_job: str
    seconds: float


@dataclass(frozen=True)
class FailedJob:
    job: str
    cause: str
    log: str


@dataclass(frozen=True)
class Status:
    state: Literal["finished", "running", "failed", "unfinished"]
    output_dir: str
    stages: list[StageStatus]
    running: list[Running]
    failed: list[FailedJob]
    #: False while `plan` or `layout` has yet to say which jobs follow.
    all_jobs_known: bool
    corpus_dir: str | None = None
    #: The other output folders that use it.
    shared_with: list[str] = field(default_factory=list)

    def time_left(self) -> str:
        left = [stage.seconds_left for stage in self.stages]
        if (measured := sum(filter(None, left))) < 1:
            return ""
        return f"{'about' if self.all_jobs_known and None not in left else 'at least'} {duration(measured)} left"

    def headline(self) -> str:
        done, jobs = sum(stage.done for stage in self.stages), sum(stage.jobs for stage in self.stages)
        counted = f"{done:,} of {jobs:,}{'' if self.all_jobs_known else '+'} jobs done"
        return ", ".join(filter(None, [counted, self.time_left() if self.running else ""]))

    def lines(self) -> list[str]:
        rows = [("stage", "done", "running", "failed", "")]
        for stage in self.stages:
            left = f"{duration(stage.seconds_left)} left" if stage.seconds_left and self.running else ""
            rows.append(
                (stage.name, f"{stage.done:,}/{stage.jobs:,}", *_blank_zeros(stage.running, stage.failed), left)
            )
        details = [
            f"Running: {job.job}, for {duration(job.seconds)} on {job.host}"
            + (f" (SLURM job {job.slurm_job})" if job.slurm_job else "")
            for job in self.running
        ]
        details += [f"Failed: {failure.job} {failure.cause} Log: {failure.log}" for failure in self.failed]
        if self.corpus_dir:
            others = ", ".join(self.shared_with) or "no other folder"
            details.append(f"The corpus is in {self.corpus_dir}, shared with {others}.")
        return [*table(rows), "", *details, f"{self.output_dir}: {self.state}, {self.headline()}."]


def _blank_zeros(first: int, second: int) -> tuple[str, str]:
    return f"{first:,}" if first else "", f"{second:,}" if second else ""


def status_of(project: Project, *, explain: bool = True) -> Status:
    """Without `explain`, failures are only counted: finding a cause may mean asking SLURM."""
    wanted, paths, pool = review(project), project.paths, linked_pool(project.paths) or pool_of(project)
    if project.config.corpus_dir:
        project = copy.copy(project)
        project.offered = {job: offer.ledger for job, offer in offers(project, Freshness(project)).items()}
        wanted |= dict.fromkeys(project.offered, True)
    states = {job: State.read(paths.state(job)) for job in jobs_under(paths.states) if job in wanted}
    # A job that is forced, or that remakes freed files, has a current ledger all along.
    wanted |= dict.fromkeys(states, False)
    # A job that ends between these looks has removed its state, and must not pass for a killed one.
    alive = _alive(states)
    failed = {job for job in states.keys() - alive.keys() if paths.state(job).exists() and states[job].pid}

    stages = []
    for name in all_stages():
        if jobs := [job for job in wanted if job.stage == name]:
            done = [job for job in jobs if wanted[job]]
            running = [state for job, state in alive.items() if job.stage == name]
            left = _seconds_left(project, done, len(jobs) - len(done), running, len(alive))
            stages.append(StageStatus(name, len(jobs), len(done), len(running), len(failed.intersection(jobs)), left))
    return Status(
        state="finished" if all(wanted.values()) else "running" if alive else "failed" if failed else "unfinished",
        output_dir=str(paths.root),
        stages=stages,
        running=[
            Running(str(job), it.host, it.slurm_job, round(time.time() - it.started)) for job, it in alive.items()
        ],
        failed=[
            FailedJob(str(job), printable(failures.cause(project, job)), str(failures.log_of(project, job)))
            for job in sorted(failed)
            if explain
        ],
        all_jobs_known=wanted.get(JobId("layout"), False) and wanted.get(JobId("remove"), True),
        corpus_dir=str(pool.root) if pool else None,
        shared_with=list(map(str, other_users(pool))) if pool and explain else [],
    )


def _alive(states: dict[JobId, State]) -> dict[JobId, State]:
    unended = {job: state for job, state in states.items() if state.pid and not state.error}
    ask_slurm = any(state.slurm_job for state in unended.values()) and shutil.which("squeue")
    queued = slurm.live_jobs(Path.cwd().resolve()) if ask_slurm else []

    def lives(state: State) -> bool:
        if state.host == socket.gethostname():
            return state.runs_on_this_host
        # Of a process on another host, nothing is known but that it has not reported an end.
        return state.slurm_job in queued if state.slurm_job and ask_slurm else True

    return {job: state for job, state in unended.items() if lives(state)}


def _seconds_left(project: Project, done: list[JobId], to_do: int, running: list[State], parallel: int) -> float | None:
    if not to_do:
        return 0
    if not done:
        return None
    each = fmean(project.ledger(job.stage, *job.names).usage.seconds for job in done)
    spent = sum(min(each, time.time() - state.started) for state in running)
    return round((to_do * each - spent) / max(1, min(parallel, to_do)), 1)
