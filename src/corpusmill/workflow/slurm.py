"""Questions to SLURM about this project's jobs."""

import getpass
import subprocess
from pathlib import Path

from corpusmill.base.errors import UserError


def _squeue(*options: str) -> list[str]:
    command = ["squeue", "--noheader", *options]
    return subprocess.run(command, capture_output=True, text=True, check=True, timeout=120).stdout.splitlines()


def live_jobs(folder: Path) -> list[str]:
    """The ids of the user's waiting and running jobs that Snakemake submitted from this folder."""
    try:
        lines = _squeue(f"--user={getpass.getuser()}", "--format=%i|%k|%Z")
    except (OSError, subprocess.SubprocessError) as error:
        raise UserError(
            f"squeue did not answer, so jobs of an earlier run may still be alive: {error} Run this on a host of the "
            "cluster, once squeue works there."
        ) from None
    jobs = (line.split("|", 2) for line in lines if line.count("|") >= 2)
    # The comment tells the workflow's jobs from a batch job that runs Snakemake itself in the same folder.
    return [id_ for id_, comment, where in jobs if comment.startswith("rule_") and Path(where).resolve() == folder]


def final_state(job_id: str) -> str:
    """Such as `TIMEOUT`; empty once SLURM has forgotten the job."""
    try:
        return "".join(_squeue("--states=all", f"--jobs={job_id}", "--format=%T"))
    except (OSError, subprocess.SubprocessError):
        return ""


def own_log(folder: Path, job_id: str) -> str:
    """What SLURM and the job's Snakemake printed."""
    logs = (folder / ".snakemake" / "slurm_logs").rglob(f"{job_id}.log")
    return "".join(log.read_text(errors="replace") for log in logs)
