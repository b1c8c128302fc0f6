"""What is done, waiting, running and failed: for `corpusmill status`, and for the progress of `corpusmill run`."""

import copy
import socket
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from statistics import fmean
from typing import Literal

from corpusmill.base.messages import printable, table
from corpusmill.base.units import duration
from corpusmill.engine.freshness import Freshness, review
from corpusmill.engine.paths import JobId
from corpusmill.engine.pool.entries import pool_of
from corpusmill.engine.pool.trading import offers
from corpusmill.engine.pool.users import linked_pool, other_users
from corpusmill.engine.project import Project
from corpusmill.engine.records import jobs_under
from corpusmill.engine.stage import Role
from corpusmill.engine.state import State
from corpusmill.workflow import failures
from corpusmill.workflow.cluster.waiting import Queue, queue_of, waits

RunState = Literal["finished", "running", "queued", "failed", "interrupted", "unfinished"]


@dataclass(frozen=True)
class StageStatus:
    name: str
    jobs: int
    done: int
    running: int
    failed: int
    #: From the stage's finished jobs, at the present number of parallel jobs. `None` until one has finished.
    seconds_left: float | None
    queued: int = 0
    preempted: int = 0

    def counts(self) -> dict[str, int]:
        return {"queued": self.queued, "preempted": self.preempted, "running": self.running, "failed": self.failed}


@dataclass(frozen=True)
class Waiting:
    job: str
    slurm_job: str
    #: squeue's, such as `Resources`.
    reason: str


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
    state: RunState
    output_dir: str
    stages: list[StageStatus]
    running: list[Running]
    failed: list[FailedJob]
    #: False while a checkpoint has yet to say which jobs follow.
    all_jobs_known: bool
    corpus_dir: str | None = None
    #: The other output folders that use it.
    shared_with: list[str] = field(default_factory=list)
    queued: list[Waiting] = field(default_factory=list)
    #: They go on when SLURM has room again.
    preempted: list[Waiting] = field(default_factory=list)
    #: The jobs that ended along with their run, as on Ctrl-C.
    interrupted: list[str] = field(default_factory=list)

    def time_left(self) -> str:
        left = [stage.seconds_left for stage in self.stages]
        if (measured := sum(filter(None, left))) < 1:
            return ""
        return f"{'about' if self.all_jobs_known and None not in left else 'at least'} {duration(measured)} left"

    def headline(self) -> str:
        done, jobs = sum(stage.done for stage in self.stages), sum(stage.jobs for stage in self.stages)
        counted = f"{done:,} of {jobs:,}{'' if self.all_jobs_known else '+'} jobs done"
        waiting = [f"{len(jobs):,} {name}" for name in ("queued", "preempted") if (jobs := getattr(self, name))]
        return ", ".join(filter(None, [counted, *waiting, self.time_left() if self.running else ""]))

    def lines(self) -> list[str]:
        shown = [*(name for name in ("queued", "preempted") if getattr(self, name)), "running", "failed"]
        rows = [("stage", "done", *shown, "")]
        for stage in self.stages:
            left = f"{duration(stage.seconds_left)} left" if stage.seconds_left and self.running else ""
            counts = (f"{count:,}" if count else "" for name, count in stage.counts().items() if name in shown)
            rows.append((stage.name, f"{stage.done:,}/{stage.jobs:,}", *counts, left))
        details = [
            f"Running: {job.job}, for {duration(job.seconds)} on {job.host}"
            + (f" (SLURM job {job.slurm_job})" if job.slurm_job else "")
            for job in self.running
        ]
        details += [*_by_slurm_job("Queued", self.queued), *_by_slurm_job("Preempted", self.preempted)]
        details += [f"Failed: {failure.job} {failure.cause} Log: {failure.log}" for failure in self.failed]
        details += [f"Interrupted: {job}. Run again to go on." for job in self.interrupted]
        if self.corpus_dir:
            others = ", ".join(self.shared_with) or "no other folder"
            details.append(f"The corpus is in {self.corpus_dir}, shared with {others}.")
        return [*table(rows), "", *details, f"{self.output_dir}: {self.state}, {self.headline()}."]


def _by_slurm_job(heading: str, waiting: list[Waiting]) -> Iterator[str]:
    groups = defaultdict(list)
    for one in waiting:
        groups[one.slurm_job].append(one)
    for first, *others in groups.values():
        jobs = f"{first.job} and {len(others):,} more" if others else first.job
        yield f"{heading}: {jobs}, in SLURM job {first.slurm_job} ({first.reason})"


def status_of(project: Project, *, explain: bool = True) -> Status:
    """The state of a run. Without `explain`, failures are only counted, since a cause may mean asking SLURM."""
    wanted, paths, pool = review(project), project.paths, linked_pool(project.paths) or pool_of(project)
    if project.config.corpus_dir:
        project = copy.copy(project)
        project.offered = {job: offer.ledger for job, offer in offers(project, Freshness(project)).items()}
        wanted |= dict.fromkeys(project.offered, True)
    states = {job: State.read(paths.state(job)) for job in jobs_under(paths.states) if job in wanted}
    queue = queue_of(paths, states)
    alive = {job: state for job, state in states.items() if _is_alive(state, queue)}
    waiting = {job: wait for job, wait in waits(paths, queue or {}, states).items() if job not in alive}
    queued = {job: wait for job, wait in waiting.items() if not wait.is_preempted}
    preempted = {job: wait for job, wait in waiting.items() if wait.is_preempted}
    # A job that is forced, or that remakes freed files, has a current ledger all along.
    wanted |= dict.fromkeys([*states, *waiting], False)
    # A job that ends between these looks has removed its state, and must not pass for a killed one.
    stopped = states.keys() - alive.keys() - waiting.keys()
    ended = {job for job in stopped if paths.state(job).exists() and states[job] != State()}
    interrupted = {job for job in ended if states[job].was_interrupted}
    failed = ended - interrupted
    failures_in, queued_in, preempted_in = (Counter(job.stage for job in jobs) for jobs in (failed, queued, preempted))

    stages = []
    for name in project.stages:
        if jobs := [job for job in wanted if job.stage == name]:
            done = [job for job in jobs if wanted[job]]
            running = [state for job, state in alive.items() if job.stage == name]
            left = _seconds_left(project, done, len(jobs) - len(done), running, len(alive))
            counts = len(jobs), len(done), len(running), failures_in[name]
            stages.append(StageStatus(name, *counts, left, queued_in[name], preempted_in[name]))
    signs: dict[RunState, object] = {
        "finished": all(wanted.values()),
        "running": alive,
        "queued": waiting,
        "failed": failed,
        "interrupted": interrupted,
    }
    return Status(
        state=next((state for state, sign in signs.items() if sign), "unfinished"),
        output_dir=str(paths.root),
        stages=stages,
        running=[
            Running(str(job), it.host, it.slurm_job, round(time.time() - it.started)) for job, it in alive.items()
        ],
        failed=[
            FailedJob(str(job), printable(failures.cause(job)), str(job.log))
            for job in map(project.job_named, sorted(failed))
            if explain
        ],
        all_jobs_known=all(done for job, done in wanted.items() if Role.CHECKPOINT in project.stages[job.stage].role),
        corpus_dir=str(pool.root) if pool else None,
        shared_with=list(map(str, other_users(pool, paths))) if pool and explain else [],
        queued=[Waiting(str(job), wait.slurm_job, wait.reason) for job, wait in queued.items()],
        preempted=[Waiting(str(job), wait.slurm_job, wait.reason) for job, wait in preempted.items()],
        interrupted=list(map(str, sorted(interrupted))),
    )


def _is_alive(state: State, queue: Queue | None) -> bool:
    if not state.pid or state.error:
        return False
    if state.slurm_job and queue is not None and not (state.slurm_job in queue and queue[state.slurm_job].is_running):
        return False
    # Of a process on another host, no more is known.
    return state.runs_on_this_host if state.host == socket.gethostname() else True


def _seconds_left(project: Project, done: list[JobId], to_do: int, running: list[State], parallel: int) -> float | None:
    if not to_do:
        return 0
    if not done:
        return None
    each = fmean(project.job_named(job).ledger.usage.seconds for job in done)
    spent = sum(min(each, time.time() - state.started) for state in running)
    return round((to_do * each - spent) / max(1, min(parallel, to_do)), 1)
