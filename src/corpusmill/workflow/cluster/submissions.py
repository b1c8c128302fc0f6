"""Which jobs each SLURM job holds. The record is there from the submission until the run has seen its end."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import msgspec

from corpusmill.engine.paths import JobId, Paths


class SubmittedJob(msgspec.Struct):
    job: str
    #: As Snakemake names it, which in a module need not be as the stage does.
    rule: str
    wildcards: dict[str, str]
    #: When its ledger was written, as of the submission. 0 without one.
    ledger_time: int
    was_preempted: bool = False

    @property
    def id(self) -> JobId:
        return JobId.parse(self.job)

    def has_finished(self, paths: Paths) -> bool:
        is_renewed = ledger_time(paths, self.id) not in (0, self.ledger_time)
        return is_renewed and not paths.state(self.id).exists()


def ledger_time(paths: Paths, job: JobId) -> int:
    try:
        return paths.ledger(job).stat().st_mtime_ns
    except FileNotFoundError:
        return 0


def record(paths: Paths, slurm_job: str, members: Iterable[SubmittedJob]) -> None:
    with suppress(OSError):  # On a full disk, the jobs report the cause.
        paths.submissions.mkdir(parents=True, exist_ok=True)
        _file(paths, slurm_job).write_bytes(msgspec.json.encode(list(members)))


def members_of(paths: Paths, slurm_job: str) -> list[SubmittedJob]:
    try:
        return msgspec.json.decode(_file(paths, slurm_job).read_bytes(), type=list[SubmittedJob])
    except (FileNotFoundError, msgspec.DecodeError):
        return []


def recorded(paths: Paths) -> list[str]:
    """The ids of the SLURM jobs."""
    return sorted(file.stem for file in paths.submissions.glob("[0-9]*.json"))


def forget(paths: Paths, slurm_job: str) -> None:
    _file(paths, slurm_job).unlink(missing_ok=True)


def _file(paths: Paths, slurm_job: str) -> Path:
    return paths.submissions / f"{slurm_job}.json"
