"""Running jobs inside this process, for `estimate`, the benchmarks and the tests."""

import runpy
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import cast

from corpusmill import snakefile
from corpusmill.engine.ledger import Ledger, Usage
from corpusmill.engine.paths import JobId
from corpusmill.engine.project import Project
from corpusmill.engine.running import RunningJob

Main = Callable[[RunningJob], None]


def script_of(stage: str) -> Path:
    return Path(snakefile()).with_name("scripts") / f"{stage}.py"


@cache
def main_of(stage: str) -> Main:
    return cast(Main, runpy.run_path(str(script_of(stage)))["main"])


class Runner:
    """Runs a job after all that it needs. It judges nothing: a job that has a ledger counts as done."""

    def __init__(self, project: Project, buffer_bytes: int | None = None) -> None:
        #: Runs a checkpoint when its result is asked for.
        self.project = project.with_checkpoints(self.make)
        self._buffer_bytes = buffer_bytes

    def make(self, job: JobId) -> None:
        """Run the job after all that it needs, as far as they are not done."""
        if not self.project.paths.ledger(job).exists():
            for need in self.project.job_named(job).needs():
                self.make(need.id)
            self.run(job)

    def run(self, job: JobId, main: Main | None = None) -> Ledger:
        """Run this job alone, by its script unless `main` stands in for that."""
        running = RunningJob(self.project.job_named(job), Usage(requested_mb=self.project.config.memory_mb))
        running.buffer_bytes = self._buffer_bytes or running.buffer_bytes
        running.run(main or main_of(job.stage))
        return running.ledger
