"""Questions to SLURM, and what its answers mean."""

import os
import re
import subprocess
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from corpusmill.errors import UserError

_ENDED = re.compile("BOOT_FAIL|CANCELLED|COMPLETED|DEADLINE|FAILED|NODE_FAIL|OUT_OF_MEMORY|PREEMPTED|REVOKED|TIMEOUT")
#: The reasons of jobs that sbatch accepts, and that wait until an administrator changes a limit.
_ENDLESS_WAITS = re.compile(r"Partition(TimeLimit|Config)|MaxMemPerLimit|(QOS|Assoc)Max\w+Per(Job|Node)(Limit)?")
#: sbatch's complaints about the moment, not about the job.
_PASSING_REFUSALS = re.compile(r"timed out|[Uu]nable to contact|temporar|MaxSubmit|GrpSubmit|[Cc]onnection|Zero Bytes")
_FIELDS = "--format=%i|%T|%r|%k|%Z"


class QueueEntry(NamedTuple):
    """A job as squeue lists it."""

    state: str
    reason: str = ""
    comment: str = ""
    folder: str = ""

    @property
    def has_ended(self) -> bool:
        return bool(_ENDED.fullmatch(self.state))

    @property
    def is_running(self) -> bool:
        return self.state in ("RUNNING", "COMPLETING")

    @property
    def waits_for_ever(self) -> bool:
        return self.state == "PENDING" and bool(_ENDLESS_WAITS.fullmatch(self.reason))


def _ask(program: str, *options: str) -> list[str]:
    # Variables such as SQUEUE_PARTITION would hide jobs.
    variables = {name: value for name, value in os.environ.items() if not name.startswith(f"{program.upper()}_")}
    command = [program, "--noheader", *options]
    done = subprocess.run(command, env=variables, capture_output=True, text=True, check=True, timeout=120)
    return done.stdout.splitlines()


def queue(*filters: str) -> dict[str, QueueEntry]:
    """The user's jobs by id, hidden partitions included. SLURM forgets a job some minutes after its end."""
    try:
        lines = _ask("squeue", "--all", f"--user={os.getuid()}", "--states=all", "--array", _FIELDS, *filters)
    except (OSError, subprocess.SubprocessError) as error:
        raise UserError(
            f"squeue did not answer, so jobs of this folder may still be alive: {error} Run this on a host of the "
            "cluster, once squeue works there."
        ) from None
    rows = (line.split("|", 4) for line in lines if line.count("|") >= 4)
    return {job_id: QueueEntry(*fields) for job_id, *fields in rows}


def live_jobs(folder: Path) -> list[str]:
    """The ids of the waiting and running jobs that Snakemake submitted from this folder."""
    # The comment tells the workflow's jobs from a batch job that runs Snakemake itself in the same folder.
    submitted = {job_id: entry for job_id, entry in queue().items() if entry.comment.startswith("rule_")}
    return [job_id for job_id, it in submitted.items() if not it.has_ended and Path(it.folder).resolve() == folder]


def final_state(job_id: str) -> str:
    """A job's state, such as `TIMEOUT`. Empty once SLURM has forgotten it."""
    try:
        return queue(f"--jobs={job_id}")[job_id].state
    except (UserError, KeyError):
        return ""


def cancel(job_id: str) -> None:
    subprocess.run(["scancel", job_id], capture_output=True, check=False, timeout=120)


def most_minutes(partition: str) -> int | None:
    """The partition's time limit, if it has one and sinfo tells it."""
    with suppress(OSError, subprocess.SubprocessError):
        limits = (_minutes(line) for line in _ask("sinfo", f"--partition={partition}", "--format=%l"))
        return min(filter(None, limits), default=None)
    return None


def _minutes(limit: str) -> int | None:
    if not (found := re.fullmatch(r"(?:(\d+)-)?(?:(\d+):)?(\d+):\d+", limit.strip())):
        return None
    days, hours, minutes = (int(number or 0) for number in found.groups())
    return (days * 24 + hours) * 60 + minutes


def may_pass(refusal: str) -> bool:
    """Whether sbatch may accept the same job later."""
    return bool(_PASSING_REFUSALS.search(refusal))


def own_log(folder: Path, job_id: str) -> str:
    """What SLURM and the job's Snakemake printed."""
    logs = (folder / ".snakemake" / "slurm_logs").rglob(f"{job_id}.log")
    return "".join(log.read_text(errors="replace") for log in logs)
