"""The SLURM plugin's executor, with an answer for every job: one that is refused, preempted or forgotten too."""

import os
import re
import shlex
from collections import defaultdict
from collections.abc import AsyncIterator
from functools import cache
from typing import Any

from snakemake_executor_plugin_slurm import Executor as SlurmExecutor

from corpusmill.errors import UserError
from corpusmill.workflow.cluster import slurm
from corpusmill.workflow.cluster.groups import STARTING_SECONDS, JobGroup
from corpusmill.workflow.cluster.outcomes import Ending

_SBATCH_MESSAGE = re.compile(r"The error message was '(.*?)'\.\n    sbatch call", re.DOTALL)
_CLUSTER_RESOURCES = ("cluster", "clusters", "slurm_cluster")


class Executor(SlurmExecutor):  # type: ignore[misc]
    def __post_init__(self, test_mode: bool = False) -> None:
        os.environ["SQUEUE_ALL"] = "1"  # For the plugin's own questions.
        self._most_minutes = cache(slurm.most_minutes)
        self._reported: set[str] = set()
        self._seen_ended: set[str] = set()
        super().__post_init__(test_mode)

    def run_jobs(self, jobs: list[Any]) -> None:
        """Submit jobs and arrays. The plugin skips an array's jobs that come while others of their rule wait."""
        arrays = defaultdict(list)
        for job in jobs:
            arrays[job.name if self.is_for_array(job) else None].append(job)
        super().run_jobs(arrays.pop(None, []))
        for members in arrays.values():
            if len(members) > 1:
                self._submit_array_jobs(members)
            else:
                self._submit_job(*members)

    def is_for_array(self, job: Any) -> bool:
        return not job.is_group() and not self.array_jobs.isdisjoint(("all", job.name))

    def run_job_pre(self, job: Any) -> None:
        """Cap the job's time at its partition's limit, past which it would never start."""
        _, partition = shlex.split(self.get_partition_arg(job)) or ("", "")
        if partition and (minutes := job.resources.get("runtime")) and (limit := self._most_minutes(partition)):
            job.resources.runtime = min(minutes, limit)
        super().run_job_pre(job)

    def format_job_exec(self, job: Any) -> str:
        command = str(super().format_job_exec(job))
        if not isinstance(job, JobGroup):
            return command
        # The plugin's own executor for nodes would start one more Snakemake for each member.
        in_turn = f"--executor local --jobs {job.threads} --cores {job.threads} --keep-going"
        return f"export {STARTING_SECONDS}={job.starting_seconds} && {command} {in_turn}"

    def report_job_submission(self, job_info: Any, register_job: bool = True) -> None:
        self.workflow.scheduler.note_submission(job_info.job, job_info.external_jobid)
        super().report_job_submission(job_info, register_job)

    def report_job_success(self, job_info: Any) -> None:
        self._reported.add(job_info.external_jobid)
        super().report_job_success(job_info)

    def report_job_error(self, job_info: Any, msg: str | None = None, **details: Any) -> None:
        if slurm_job := job_info.external_jobid:
            self._end(job_info, Ending(slurm_job, slurm.final_state(slurm_job)), msg, **details)
        else:
            found = _SBATCH_MESSAGE.search(msg or "")
            self._end(job_info, Ending(refusal=" ".join((found[1] if found else str(msg)).split())), msg, **details)

    def _end(self, job_info: Any, ending: Ending, message: str | None, **details: Any) -> None:
        self._reported.add(job_info.external_jobid)
        if not self.workflow.scheduler.note_ending(job_info.job, ending):
            self.print_job_error(job_info, message, **details)
            if ending.refusal:  # `--quiet rules` drops the above.
                self.logger.error(f"SLURM refused a job of {job_info.job.name}: {ending.refusal}")
        self.workflow.scheduler.error_callback(job_info.job)

    async def check_active_jobs(self, active_jobs: list[Any]) -> AsyncIterator[Any]:
        """The jobs that go on. The plugin waits for ever for a preempted one, and loses all without an answer."""
        async for _ in super().check_active_jobs(active_jobs):
            pass
        open_jobs = [job_info for job_info in active_jobs if job_info.external_jobid not in self._reported]
        try:
            queue = slurm.queue(f"--name={self.run_uuid}") if open_jobs else {}
        except UserError:
            queue = None
        for job_info in open_jobs:
            if queue is None or not self._settle(job_info, queue.get(job_info.external_jobid)):
                yield job_info

    def _settle(self, job_info: Any, entry: slurm.QueueEntry | None) -> bool:
        """Report the job's end, if that has come."""
        slurm_job = job_info.external_jobid
        if any(map(job_info.job.resources.get, _CLUSTER_RESOURCES)):  # This squeue does not list it.
            return False
        if entry and entry.waits_for_ever:
            slurm.cancel(slurm_job)
            refusal = f"the job would wait for ever, for the reason {entry.reason}"
            self._end(job_info, Ending(slurm_job, refusal=refusal), f"SLURM job {slurm_job}: {refusal}. ")
            return True
        if entry and not entry.has_ended:
            self._seen_ended.discard(slurm_job)
            return False
        if slurm_job not in self._seen_ended:  # The plugin may yet report it, and SLURM may yet requeue it.
            self._seen_ended.add(slurm_job)
            self.next_seconds_between_status_checks = self.executor_settings.init_seconds_before_status_checks
            return False
        state = entry.state if entry else ""
        if state == "COMPLETED":
            self.report_job_success(job_info)
        else:
            self._end(job_info, Ending(slurm_job, state), f"SLURM job {slurm_job} is {state or 'gone'}. ")
        return True
