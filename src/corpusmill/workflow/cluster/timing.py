"""How long jobs are expected to take."""

from collections import defaultdict
from contextlib import suppress

from corpusmill.base.units import MB
from corpusmill.engine.job import NOT_KNOWN_YET, Job
from corpusmill.engine.paths import JobId
from corpusmill.engine.project import Project
from corpusmill.reading.planned import plan_of

_START_SECONDS = 0.5
#: For a job whose inputs are not made yet, and for all the text that it may have to read.
_GUESSED_MB_PER_SECOND = 10


class Timing:
    """Each stage's declared time, corrected by what its jobs have taken in this run."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._declared: defaultdict[str, float] = defaultdict(float)
        self._taken: defaultdict[str, float] = defaultdict(float)

    def seconds(self, name: JobId) -> float:
        """A job's expected time. Infinite where nothing can be said."""
        job = self._project.job_named(name)
        with suppress(*NOT_KNOWN_YET):
            correction = self._taken[name.stage] / self._declared[name.stage] if self._declared[name.stage] else 1
            return _START_SECONDS + job.usual_seconds() * correction
        if not job.stage.cost.runs_foreign_code(self._project):
            with suppress(*NOT_KNOWN_YET):
                return _START_SECONDS + _planned_mb(job) / _GUESSED_MB_PER_SECOND
        return float("inf")

    def learn(self, finished: JobId) -> None:
        job = self._project.job_named(finished)
        with suppress(*NOT_KNOWN_YET):
            taken = job.ledger.usage.seconds
            self._declared[finished.stage] += job.usual_seconds()
            self._taken[finished.stage] += taken


def _planned_mb(job: Job) -> float:
    sources = [job.source] if "source" in job.wildcards else job.config.sources
    return sum(sum(plan_of(job.project, source).parts.values()) for source in sources) / MB
