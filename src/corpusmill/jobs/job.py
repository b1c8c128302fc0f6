"""A running job: its settings, its files and its ledger."""

import os
import resource
import shutil
import time
from pathlib import Path

from corpusmill.base.hashes import fingerprint, sha256_of
from corpusmill.base.paths import JobId
from corpusmill.base.units import BASE_MB, MB
from corpusmill.jobs.keys import recipe
from corpusmill.jobs.ledger import Ledger
from corpusmill.jobs.project import Project
from corpusmill.jobs.stage import Stage


def buffer_mb(project: Project) -> int:
    """What a job may hold before it spills. Working on a buffer takes up to three times its size."""
    return max(16, min(256, (project.config.memory_mb - BASE_MB) // 6))


class Job:
    """As a context manager it publishes the outputs and then the ledger, unless the block raises."""

    def __init__(
        self, project: Project, stage: Stage, *names: str, threads: int = 1, requested_mb: int = 0, minutes: int = 0
    ) -> None:
        self.project, self.config, self.paths = project, project.config, project.paths
        self.id, self.names, self.threads = JobId(stage.name, names), names, threads
        self.buffer_bytes = buffer_mb(project) * MB
        #: An empty folder, removed when the job ends.
        self.scratch = self.paths.scratch(self.id)
        self._started = time.time()
        self._outputs: dict[Path, Path] = {}
        settings = recipe(stage, project, self.id)
        key = fingerprint(settings)
        needs = {str(need): project.ledger(need.stage, *need.names).stamp for need in stage.needs(project, self.id)}
        self.ledger = Ledger(str(self.id), key, fingerprint([key, needs]), settings, needs)
        self.ledger.usage = {"threads": threads, "requested_mb": requested_mb, "requested_minutes": minutes}

    def output(self, path: Path) -> Path:
        """The temporary file to write in place of `path`. The job must create it."""
        return self._outputs.setdefault(path, self.scratch / f"output-{len(self._outputs)}-{path.name}")

    def warn(self, message: str) -> None:
        """Tell the user in the log, the report and the run's closing summary."""
        print(f"warning: {message}")
        self.ledger.warnings.append(message)

    def __enter__(self) -> "Job":
        shutil.rmtree(self.scratch, ignore_errors=True)
        self.scratch.mkdir(parents=True)
        return self

    def __exit__(self, error: type[BaseException] | None, *_: object) -> None:
        try:
            if error is None:
                self._publish()
        finally:
            shutil.rmtree(self.scratch, ignore_errors=True)

    def _publish(self) -> None:
        for name, account in self.ledger.accounts.items():
            if not account.balances:
                raise RuntimeError(f"{self.id}: the account of {name} does not balance: {account}")
        for path, temporary in self._outputs.items():
            relative = path.relative_to(self.paths.root)
            entry = self.ledger.files[relative.as_posix()] = {"size": temporary.stat().st_size}
            if relative.parts[0] != "work":
                entry["sha256"] = sha256_of(temporary)
        self.ledger.usage |= _usage(self._started)
        # The ledger waits among the retired ones, so that a kill between two renames leaves no file unowned.
        waiting = self.paths.retired / f"{fingerprint([self.ledger.job, self._started])}.json"
        self.ledger.write(waiting)
        for path, temporary in self._outputs.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            shutil.move(temporary, path)
        final = self.paths.ledger(self.id)
        final.parent.mkdir(parents=True, exist_ok=True)
        waiting.replace(final)


def _usage(started: float) -> dict[str, float]:
    times = os.times()
    return {
        "seconds": round(time.time() - started, 2),
        "cpu_seconds": round(sum(times[:4]), 2),
        "peak_mb": round(_peak_bytes() / MB),
        "finished": round(time.time(), 2),
    }


def _peak_bytes() -> int:
    try:
        status = Path("/proc/self/status").read_text()
    except OSError:
        return sum(resource.getrusage(who).ru_maxrss for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    # On Linux, ru_maxrss of a process starts at its parent's size.
    own = int(status.partition("VmHWM:")[2].split()[0])
    return (own + resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss) * 1024
