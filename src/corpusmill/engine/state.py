"""What is known of a job that has started and not finished."""

import os
import socket
import time
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import orjson


def slurm_job_id() -> str:
    """The id of the SLURM job that this process is in, as squeue spells it. Empty outside one."""
    if array := os.environ.get("SLURM_ARRAY_JOB_ID"):
        return f"{array}_{os.environ.get('SLURM_ARRAY_TASK_ID')}"
    return os.environ.get("SLURM_JOB_ID", "")


@dataclass
class State:
    host: str = ""
    pid: int = 0
    slurm_job: str = ""
    started: float = 0
    requested_mb: int = 0
    #: Empty while the job runs, and after it was killed.
    error: str = ""
    #: The error is a `UserError` or SLURM's refusal, which no retry can mend.
    refused: bool = False
    #: The run's own files that it found damaged, as ledgers name them. The next run makes them anew.
    damaged: list[str] = field(default_factory=list)
    #: Of a job without an error: that it got Ctrl-C, or that its run lived on and saw it die.
    ending: Literal["", "interrupted", "killed"] = ""

    @classmethod
    def of_this_process(cls, requested_mb: int) -> "State":
        return cls(socket.gethostname(), os.getpid(), slurm_job_id(), time.time(), requested_mb)

    @classmethod
    def read(cls, path: Path) -> "State":
        """A job that never started, or had no room to write, has a blank state."""
        try:
            return cls(**orjson.loads(path.read_bytes()))
        except (FileNotFoundError, orjson.JSONDecodeError, TypeError):
            return cls()

    def write(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(orjson.dumps(self))

    def note_ending(self, ending: Literal["interrupted", "killed"], path: Path) -> None:
        self.ending = ending
        with suppress(OSError):  # The disk may be full.
            self.write(path)

    @property
    def was_interrupted(self) -> bool:
        """Whether a job that is not alive ended along with its run. SLURM says how its own jobs end."""
        return bool(self.pid) and not self.error and not self.slurm_job and self.ending != "killed"

    @property
    def is_unsubmitted(self) -> bool:
        """Whether the error is that SLURM did not take the job."""
        return bool(self.error) and not self.pid

    @property
    def runs_on_this_host(self) -> bool:
        import psutil

        if self.error or self.host != socket.gethostname():
            return False
        try:
            process = psutil.Process(self.pid)
            # A process that began later has only inherited the number.
            return bool(process.create_time() <= self.started + 2 and process.status() != psutil.STATUS_ZOMBIE)
        except psutil.Error:
            return False
