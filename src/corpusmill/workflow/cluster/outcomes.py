"""What the end of a SLURM job means for each job that it held."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from enum import Enum, auto
from typing import NamedTuple

from corpusmill.engine.paths import JobId, Paths
from corpusmill.engine.project import Project
from corpusmill.engine.state import State
from corpusmill.workflow import failures
from corpusmill.workflow.cluster import slurm
from corpusmill.workflow.cluster.submissions import SubmittedJob


class Ending(NamedTuple):
    """The end of a submission that did not succeed."""

    slurm_job: str = ""
    #: SLURM's, such as `TIMEOUT`. Empty if it has forgotten the job.
    state: str = ""
    #: Why SLURM did not take the job, or will never start it.
    refusal: str = ""


class Outcome(Enum):
    FINISHED = auto()
    #: It is submitted again, at no cost to its retries.
    POSTPONED = auto()
    PREEMPTED = auto()
    FAILED = auto()
    HOPELESS = auto()


def judge(project: Project, members: Sequence[SubmittedJob], ready: Collection[JobId], ending: Ending) -> list[Outcome]:
    """Each member's outcome. `ready` are those that waited for no other. A member that fails is left with a state."""
    paths = project.paths
    if ending.refusal:
        failure = Outcome.FAILED if slurm.may_pass(ending.refusal) else Outcome.HOPELESS
        for job in ready:
            _record_refusal(project, job, ending.refusal, is_final=failure is Outcome.HOPELESS)
        return [failure if member.id in ready else Outcome.POSTPONED for member in members]

    has_progressed = any(member.has_finished(paths) for member in members)
    outcomes = [_outcome(paths, member, ending, has_progressed) for member in members]
    if set(outcomes) != {Outcome.POSTPONED}:
        return outcomes
    # It ended before any member began. Unless somebody pays for that, it may go on for ever.
    for job in ready:
        _record(paths, job, State(slurm_job=ending.slurm_job))
    return [Outcome.FAILED if member.id in ready else Outcome.POSTPONED for member in members]


def _outcome(paths: Paths, member: SubmittedJob, ending: Ending, has_progressed: bool) -> Outcome:
    if member.has_finished(paths):
        return Outcome.FINISHED
    state = State.read(paths.state(member.id))
    has_started = state.slurm_job == ending.slurm_job
    if has_started and state.refused:
        return Outcome.HOPELESS
    if ending.state == "PREEMPTED":
        return Outcome.PREEMPTED
    # The members before it have used up its time.
    lacked_time = ending.state == "TIMEOUT" and has_progressed and not state.error
    return Outcome.FAILED if has_started and not lacked_time else Outcome.POSTPONED


def _record_refusal(project: Project, job: JobId, refusal: str, *, is_final: bool) -> None:
    earlier = State.read(project.paths.state(job))
    error = f'SLURM refused it: "{refusal}". {_advice(job)}'
    if earlier.pid:
        cause = failures.cause(project.job_named(job))
        error += f" This was a retry, which asks for more memory and time. Before, it {cause}"
    _record(project.paths, job, State(error=error, refused=is_final))


def _advice(job: JobId) -> str:
    return (
        "Name a partition or an account with `--default-resources slurm_partition=NAME slurm_account=NAME`, or ask "
        f"for less with `--set-resources {job.stage}:mem_mb=MB {job.stage}:runtime=MINUTES` or a lower `job_minutes`."
    )


def _record(paths: Paths, job: JobId, state: State) -> None:
    with suppress(OSError):  # The disk may be full.
        state.write(paths.state(job))
