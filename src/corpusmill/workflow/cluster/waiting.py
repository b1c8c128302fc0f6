"""A folder's jobs as SLURM sees them."""

import shutil
from collections.abc import Mapping
from typing import NamedTuple

from corpusmill.engine.paths import JobId, Paths
from corpusmill.engine.state import State
from corpusmill.workflow.cluster import slurm, submissions

Queue = Mapping[str, slurm.QueueEntry]


class Wait(NamedTuple):
    slurm_job: str
    reason: str
    is_preempted: bool


def queue_of(paths: Paths, states: Mapping[JobId, State]) -> Queue | None:
    """SLURM's queue, or `None` where the folder has nothing under way there, or this host cannot ask."""
    is_under_way = submissions.recorded(paths) or any(it.slurm_job and not it.error for it in states.values())
    return slurm.queue() if is_under_way and shutil.which("squeue") else None


def waits(paths: Paths, queue: Queue, states: Mapping[JobId, State]) -> dict[JobId, Wait]:
    """The unfinished jobs that SLURM holds. Those that run at this moment are among them."""
    found = {}
    for slurm_job in submissions.recorded(paths):
        entry = queue.get(slurm_job)
        if not entry or (entry.has_ended and entry.state != "PREEMPTED"):
            continue
        unfinished = [member for member in submissions.members_of(paths, slurm_job) if not member.has_finished(paths)]
        own_states = {it.id: states[it.id] for it in unfinished if states.get(it.id, State()).slurm_job == slurm_job}
        # SLURM shows a job that it has requeued like any other that waits.
        is_interrupted = bool(own_states) or entry.state in ("PREEMPTED", "SUSPENDED")
        for member in unfinished:
            if not own_states.get(member.id, State()).error:
                is_preempted = not entry.is_running and (is_interrupted or member.was_preempted)
                found[member.id] = Wait(slurm_job, _reason(entry), is_preempted)
    return found


def _reason(entry: slurm.QueueEntry) -> str:
    if entry.is_running:
        return "its turn in the group"
    return entry.reason if entry.state == "PENDING" and entry.reason != "None" else entry.state.capitalize()
