"""report_html: the page and the dataset card."""

from collections.abc import Sequence

from corpusmill.base.paths import JobId
from corpusmill.jobs.project import Project
from corpusmill.jobs.stage import Stage
from corpusmill.stages.report import Closing

PAGE, CARD = "report.html", "report.md"


class ReportHtmlStage(Closing):
    name = "report_html"

    def needs(self, project: Project, job: JobId) -> Sequence[JobId]:
        return [JobId("report")]


STAGES: list[Stage] = [ReportHtmlStage()]
