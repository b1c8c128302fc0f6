"""How long jobs are expected to take."""

from collections import defaultdict
from contextlib import suppress

from corpusmill.base.paths import JobId
from corpusmill.base.units import MB
from corpusmill.jobs.project import Project
from corpusmill.jobs.stage import NOT_KNOWN_YET
from corpusmill.stages import all_stages

_START_SECONDS = 0.5
#: For a job whose inputs are not made yet, and for all the text that it may have to read.
_GUESSED_MB_PER_SECOND = 10


class Timing:
    """Each stage's declared time, corrected by what its jobs have taken in this run."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._declared: defaultdict[str, float] = defaultdict(float)
        self._taken: defaultdict[str, float] = defaultdict(float)

    def seconds(self, job: JobId) -> float:
        """Infinite where nothing can be said."""
        stage = all_stages()[job.stage]
        with suppress(*NOT_KNOWN_YET):
            correction = self._taken[job.stage] / self._declared[job.stage] if self._declared[job.stage] else 1
            return _START_SECONDS + stage.usual_seconds(self._project, job) * correction
        if not stage.may_be_slow(self._project):
            with suppress(*NOT_KNOWN_YET):
                return _START_SECONDS + self._planned_mb(job) / _GUESSED_MB_PER_SECOND
        return float("inf")

    def learn(self, finished: JobId) -> None:
        with suppress(*NOT_KNOWN_YET):
            taken = self._project.ledger(finished.stage, *finished.names).usage.seconds
            self._declared[finished.stage] += all_stages()[finished.stage].usual_seconds(self._project, finished)
            self._taken[finished.stage] += taken

    def _planned_mb(self, job: JobId) -> float:
        sources = job.names[:1] if "source" in all_stages()[job.stage].wildcards else self._project.config.sources
        return sum(sum(self._project.plan(source).parts.values()) for source in sources) / MB
