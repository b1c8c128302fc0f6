"""verify, report and report_html."""

from collections.abc import Sequence

from corpusmill.base.paths import JobId
from corpusmill.base.units import BASE_MB, MB
from corpusmill.clean.surprises import surprises
from corpusmill.jobs.claims import Claim
from corpusmill.jobs.ledger import Ledger
from corpusmill.jobs.project import Project
from corpusmill.jobs.stage import Stage
from corpusmill.stages import all_stages


class _Closing(Stage):
    reads_work_files = False

    def memory_mb(self, project: Project, job: JobId) -> float:
        """They hold every ledger: a handful for each part and shard."""
        parts = len(project.ledger("gather").needs)
        # Those of `download` grow with the number of files, as did those of `plan` before format 3.
        listing = (JobId(stage, (source,)) for stage in ("download", "plan") for source in project.config.sources)
        listed = sum(path.stat().st_size for path in map(project.paths.ledger, listing) if path.exists())
        return BASE_MB + 50 + 0.05 * parts + 0.02 * len(project.shards()) + 6 * listed / MB


class VerifyStage(_Closing):
    name = "verify"

    def needs(self, project: Project, job: JobId) -> Sequence[JobId]:
        return list(dict.fromkeys(target for stage in all_stages().values() for target in stage.targets(project)))

    def claims(self, project: Project) -> Sequence[Claim]:
        return [(project.paths.manifest.name,)]

    def minutes(self, project: Project, job: JobId) -> float:
        return sum(split.bytes for split in project.layout().splits.values()) / (1000 * MB)


class ReportStage(_Closing):
    name = "report"

    def claims(self, project: Project) -> Sequence[Claim]:
        return [(project.paths.report.name,)]

    def needs(self, project: Project, job: JobId) -> Sequence[JobId]:
        return [JobId("verify")]

    def is_whole(self, project: Project, ledger: Ledger) -> bool:
        """An edit can change the config's warnings and no job's key. Earlier formats have none, and stay."""
        has_todays_warnings = ledger.version < 3 or ledger.warnings == surprises(project.config)
        return has_todays_warnings and super().is_whole(project, ledger)


class ReportHtmlStage(_Closing):
    name = "report_html"

    def claims(self, project: Project) -> Sequence[Claim]:
        return [(project.paths.page.name,), (project.paths.card.name,)]

    def needs(self, project: Project, job: JobId) -> Sequence[JobId]:
        return [JobId("report")]

    def checked_first(self, project: Project, job: JobId) -> Sequence[JobId]:
        return [JobId("verify"), JobId("report")]


STAGES: list[Stage] = [VerifyStage(), ReportStage(), ReportHtmlStage()]
