"""A failed job, in a sentence: what it worked on, the cause, the setting to change, and the log."""

import shutil
from collections.abc import Iterable
from pathlib import Path

from corpusmill.base.units import MB
from corpusmill.engine.job import Job
from corpusmill.engine.paths import JobId
from corpusmill.engine.project import Project
from corpusmill.engine.records import jobs_under
from corpusmill.engine.state import State
from corpusmill.workflow.cluster import slurm
from corpusmill.workflow.internals import RuleJob
from corpusmill.workflow.requests import own_job

_DISK_FULL = ("No space left on device", "Disk quota exceeded")
_MOST_SHOWN = 20


def worth_telling(project: Project, jobs: Iterable[JobId]) -> list[JobId]:
    """The first of these failed jobs. Of those that SLURM refused in the same words, one stands for all."""
    by_cause: dict[object, JobId] = {}
    for job in jobs:
        state = State.read(project.paths.state(job))
        by_cause.setdefault(state.error if state.is_unsubmitted else job, job)
    return list(by_cause.values())[:_MOST_SHOWN]


def explain(job: Job) -> str:
    sentence = f"{subject(job)} {cause(job)}"
    return sentence if State.read(job.paths.state(job.id)).is_unsubmitted else f"{sentence} Log: {job.log}"


def culprits(project: Project, group: Iterable[RuleJob]) -> list[JobId]:
    """This workflow's jobs in a failed group, without those that finished or that waited for the one that failed."""
    jobs = [job for member in group if (job := own_job(project, member))]
    return [job for job in jobs if project.paths.state(job).exists()] or jobs


def any_interrupted(project: Project) -> bool:
    states = (State.read(project.paths.state(job)) for job in jobs_under(project.paths.states))
    return any(state.ending == "interrupted" for state in states)


def subject(job: Job) -> str:
    named = ", ".join(map(" ".join, job.wildcards.items()))
    if detail := job.stage.each.detail(job):
        named += f" ({detail})"
    return f"{job.stage.name} of {named}" if named else job.stage.name


def cause(job: Job) -> str:
    project, state = job.project, State.read(job.paths.state(job.id))
    if state.is_unsubmitted:
        return f"did not start. {state.error}"
    log = job.log.read_text(errors="replace")[-4000:] if job.log.exists() else ""
    verdict = ""
    if state.slurm_job:
        verdict = slurm.final_state(state.slurm_job)
        log += slurm.own_log(Path.cwd(), state.slurm_job)

    if any(sign in state.error + log for sign in _DISK_FULL) or (not state.refused and disk_is_full(project)):
        return f"ran out of disk space. {disk_advice(project)}"
    if state.refused:
        return f"stopped: {state.error}"
    if not state.error and (verdict == "TIMEOUT" or "DUE TO TIME LIMIT" in log):
        return (
            f"ran out of time. {job.stage.each.to_shorten}, or pass `--set-resources {job.stage.name}:runtime=MINUTES`."
        )
    if verdict == "OUT_OF_MEMORY" or "MemoryError" in state.error or "memory limit" in log or "oom-kill" in log.lower():
        return f"ran out of memory, with {state.requested_mb:,} MB requested. {_memory_advice(job)}"
    if state.error:
        return f"failed with {state.error.rstrip('.')}."
    if verdict in ("CANCELLED", "NODE_FAIL", "PREEMPTED"):
        return f"was ended by SLURM ({verdict}). Run again to repeat it; finished jobs are kept."
    if state.was_interrupted:
        return "was interrupted. Run again to repeat it; finished jobs are kept."
    if not state.pid:
        last_line = log.strip().rpartition("\n")[2]
        return f"could not start: {last_line}" if last_line else "was cancelled or killed before it started. Run again."
    return f"was killed, most likely for lack of memory ({state.requested_mb:,} MB requested). {_memory_advice(job)}"


def disk_is_full(project: Project) -> bool:
    return project.paths.root.exists() and shutil.disk_usage(project.paths.root).free < MB


def disk_advice(project: Project) -> str:
    places = " and ".join(filter(None, [str(project.paths.root), project.config.corpus_dir]))
    return f"Free some under {places}, or move it and set `output_dir`; finished jobs are kept."


def _memory_advice(job: Job) -> str:
    return job.stage.cost.memory_advice(job) or (
        f"Lower `memory_mb`, which shrinks its buffers, or ask for more with "
        f"`--set-resources {job.stage.name}:mem_mb=MB`."
    )
