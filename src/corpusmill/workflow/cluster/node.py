"""The scheduler of the Snakemake that runs a group's members on a node."""

import os
import time
from typing import Any

import snakemake.workflow
from snakemake.scheduling.job_scheduler import JobScheduler

from corpusmill.engine.paths import Paths
from corpusmill.engine.state import slurm_job_id
from corpusmill.workflow.cluster.groups import STARTING_SECONDS, in_order
from corpusmill.workflow.cluster.submissions import members_of

#: Their rules and wildcards.
_FINISHED: list[tuple[str, dict[str, str]]] = []


def take_over(paths: Paths) -> None:
    """Install this scheduler, if the job is a group."""
    if STARTING_SECONDS not in os.environ:
        return
    snakemake.workflow.JobScheduler = _Scheduler
    if "SLURM_RESTART_COUNT" in os.environ:  # SLURM has requeued the job, and starts its command from the beginning.
        _FINISHED.extend((it.rule, it.wildcards) for it in members_of(paths, slurm_job_id()) if it.has_finished(paths))


class _Scheduler(JobScheduler):  # type: ignore[misc]
    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._deadline = time.monotonic() + float(os.environ[STARTING_SECONDS])

    def job_selector(self, jobs: Any) -> Any:
        return [] if self.running else super().job_selector({min(jobs, key=in_order)})

    def run(self, jobs: list[Any], executor: Any = None) -> None:
        (job,) = jobs
        if (job.rule.name, job.wildcards_dict) in _FINISHED:
            self._proceed(job)
        else:
            super().run(jobs, executor)

    def _finish_jobs(self) -> None:
        super()._finish_jobs()
        if time.monotonic() > self._deadline and self.remaining_jobs:
            self.exit_gracefully()

    def exit_gracefully(self, *_: object) -> None:
        """End the run, also on SIGTERM. Snakemake's own waits for a lock that the interrupted thread may hold."""
        self._user_kill = "graceful"
        self._open_jobs.release()
