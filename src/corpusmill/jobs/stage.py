"""The declaration of a stage: what its jobs depend on, and what they cost."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

from corpusmill.base.paths import JobId
from corpusmill.base.units import BASE_MB
from corpusmill.jobs.ledger import Ledger
from corpusmill.jobs.project import Project


class Stage:
    """One rule, script, log and ledger.

    `job.names` holds the values of `wildcards`. Snakemake imports every declaration, so they import heavy libraries
    inside the methods that need them.
    """

    name: ClassVar[str]
    wildcards: ClassVar[tuple[str, ...]] = ()
    #: The script's name, where the stage's own would hide a module of the standard library.
    script: ClassVar[str] = ""
    #: Raise it with any change that alters the stage's output.
    revision: ClassVar[int] = 1
    #: Distributions whose version shapes the output.
    libraries: ClassVar[tuple[str, ...]] = ()
    #: The last stage that reads this one's work files, which `corpusmill tidy` may free. `None` keeps them.
    read_until: ClassVar[str | None] = None
    #: False where a job reads only ledgers and deliverables, so that it can run again after `corpusmill tidy`.
    reads_work_files: ClassVar[bool] = True
    #: True where a job cannot spill, so that its request may exceed `memory_mb`.
    outgrows_memory: ClassVar[bool] = False

    def check(self, project: Project) -> None:
        """Raise `UserError` for what can be known to fail before any job starts. Called on every run."""

    def targets(self, project: Project) -> Sequence[JobId]:
        """The jobs that the config asks for directly. Jobs that others need follow from `needs`."""
        return ()

    def needs(self, project: Project, job: JobId) -> Sequence[JobId]:
        """The jobs that must finish first. When one of them changes, this one runs again."""
        return ()

    def settings(self, project: Project, job: JobId) -> Any:
        """All else that shapes the output, as JSON values. No threads, memory, absolute paths or ledgers."""
        return {}

    def memory_mb(self, project: Project, job: JobId) -> float:
        """The job's peak. May read the ledgers of finished jobs."""
        return BASE_MB

    def request_mb(self, peak_mb: float, allowed_mb: int) -> int:
        """What a job with this estimated peak asks for on its first attempt."""
        return math.ceil(peak_mb if self.outgrows_memory else min(peak_mb, allowed_mb))

    def minutes(self, project: Project, job: JobId) -> float:
        """The job's time on a slow core. The workflow adds a margin."""
        return 1

    def verify(self, project: Project, ledger: Ledger) -> None:
        """Read a finished job's deliverables back; raise `UserError` unless they hold what its ledger says."""

    def report(self, project: Project, ledgers: Sequence[Ledger]) -> Mapping[str, Any]:
        """What the stage's finished jobs add to `report.json`. Mappings merge by key."""
        return {}
