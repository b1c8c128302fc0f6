"""verify and report."""

from collections.abc import Sequence

from corpusmill.base.paths import JobId
from corpusmill.base.units import BASE_MB, MB
from corpusmill.jobs.project import Project
from corpusmill.jobs.stage import Stage
from corpusmill.stages import all_stages


class Closing(Stage):
    """A stage whose files vouch for the whole run. They are removed as soon as any job is out of date."""

    reads_work_files = False

    def memory_mb(self, project: Project, job: JobId) -> float:
        """They hold every ledger: a handful for each part and shard."""
        parts = len(project.ledger("gather").needs)
        return BASE_MB + 50 + 0.05 * parts + 0.02 * len(project.ledger("layout").notes["shards"])


class VerifyStage(Closing):
    name = "verify"

    def needs(self, project: Project, job: JobId) -> Sequence[JobId]:
        return list(dict.fromkeys(target for stage in all_stages().values() for target in stage.targets(project)))

    def minutes(self, project: Project, job: JobId) -> float:
        return float(sum(split["bytes"] for split in project.ledger("layout").notes["splits"].values()) / (1000 * MB))


class ReportStage(Closing):
    name = "report"

    def needs(self, project: Project, job: JobId) -> Sequence[JobId]:
        return [JobId("verify")]


STAGES: list[Stage] = [VerifyStage(), ReportStage()]
