"""A failed job, in a sentence: what it worked on, the cause, the setting to change, and the log."""

import shutil
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from corpusmill.base.integrity import DamagedFile
from corpusmill.base.paths import JobId
from corpusmill.base.units import MB
from corpusmill.jobs.project import Project
from corpusmill.jobs.state import State
from corpusmill.reading.pieces import read_pieces
from corpusmill.stages import all_stages
from corpusmill.workflow.cluster import slurm
from corpusmill.workflow.internals import RuleJob
from corpusmill.workflow.requests import stage_of

_DISK_FULL = ("No space left on device", "Disk quota exceeded")
_MOST_SHOWN = 20


def worth_telling(project: Project, jobs: Iterable[JobId]) -> list[JobId]:
    """The first of these failed jobs. Of those that SLURM refused in the same words, one stands for all."""
    by_cause: dict[object, JobId] = {}
    for job in jobs:
        state = State.read(project.paths.state(job))
        by_cause.setdefault(state.error if state.is_unsubmitted else job, job)
    return list(by_cause.values())[:_MOST_SHOWN]


def explain(project: Project, job: JobId) -> str:
    sentence = f"{subject(project, job)} {cause(project, job)}"
    has_log = not State.read(project.paths.state(job)).is_unsubmitted
    return f"{sentence} Log: {log_of(project, job)}" if has_log else sentence


def culprits(project: Project, group: Iterable[RuleJob]) -> list[JobId]:
    """This workflow's jobs in a failed group, without those that finished or that waited for the one that failed."""
    jobs = [stage.job_of(project, wildcards) for log, wildcards in group if (stage := stage_of(project, log))]
    return [job for job in jobs if project.paths.state(job).exists()] or jobs


def log_of(project: Project, job: JobId) -> Path:
    return all_stages()[job.stage].log(project, job)


def subject(project: Project, job: JobId) -> str:
    wildcards = all_stages()[job.stage].wildcards
    named = ", ".join(map(" ".join, zip(wildcards, job.names, strict=True)))
    if wildcards[:2] == ("source", "part"):
        with suppress(FileNotFoundError, DamagedFile):
            first, *others = dict.fromkeys(piece.name for piece in read_pieces(project.paths.pieces(*job.names[:2])))
            named += f" ({first} and {len(others):,} more files)" if others else f" ({first})"
    return f"{job.stage} of {named}" if named else job.stage


def cause(project: Project, job: JobId) -> str:
    state = State.read(project.paths.state(job))
    if state.is_unsubmitted:
        return f"did not start. {state.error}"
    log_file = log_of(project, job)
    log = log_file.read_text(errors="replace")[-4000:] if log_file.exists() else ""
    verdict = ""
    if state.slurm_job:
        verdict = slurm.final_state(state.slurm_job)
        log += slurm.own_log(Path.cwd(), state.slurm_job)

    if any(sign in state.error + log for sign in _DISK_FULL) or (not state.refused and disk_is_full(project)):
        return f"ran out of disk space. {disk_advice(project)}"
    if state.refused:
        return f"stopped: {state.error}"
    if not state.error and (verdict == "TIMEOUT" or "DUE TO TIME LIMIT" in log):
        return f"ran out of time. {_smaller_jobs(job)}, or pass `--set-resources {job.stage}:runtime=MINUTES`."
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


def _memory_advice(job: JobId) -> str:
    if job.stage == "score":
        return f"Raise `clean.scores.{job.names[-1]}.memory_mb`."
    setting = "`tokenizer.sample_mb`" if job.stage == "train_tokenizer" else "`memory_mb`, which shrinks its buffers"
    return f"Lower {setting}, or ask for more with `--set-resources {job.stage}:mem_mb=MB`."


def _smaller_jobs(job: JobId) -> str:
    wildcards = all_stages()[job.stage].wildcards
    if "part" in wildcards:
        return "Lower `part_mb`"
    return "Raise `shards.count`" if "shard" in wildcards else "Raise `--retries`, since each retry gets more time"
