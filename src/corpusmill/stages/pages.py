"""report_html: the page and the dataset card."""

from collections.abc import Sequence

from corpusmill.jobs.project import Project
from corpusmill.jobs.stage import Stage
from corpusmill.paths import JobId
from corpusmill.stages.final import Closing

PAGE, CARD = "report.html", "report.md"


class ReportHtml(Closing):
    name = "report_html"

    def needs(self, project: Project, job: JobId) -> Sequence[JobId]:
        return [JobId("report")]


STAGES: list[Stage] = [ReportHtml()]
