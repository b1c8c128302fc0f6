"""The corpus before the shuffle, a document per line."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from corpusmill.base.paths import JobId
from corpusmill.base.units import BASE_MB, MB
from corpusmill.config.outputs import Text
from corpusmill.corpus.accounts import Tally, total
from corpusmill.jobs.claims import Claim
from corpusmill.jobs.ledger import Ledger
from corpusmill.jobs.project import Project
from corpusmill.stages.outputs.base import OutputStage, written
from corpusmill.stages.shuffle import removal_key


def source_file(project: Project, source: str) -> Path:
    return project.paths.deliverable("text", "joined", "sources", f"{source}.txt")


class _Joined(OutputStage[Text]):
    output = "text"
    indifferent_to = ("names", "dataset")

    @property
    def switch(self) -> str:
        return "outputs.text.joined"

    def is_on(self, project: Project) -> bool:
        return super().is_on(project) and self.options(project).joined

    def minutes(self, project: Project, job: JobId) -> float:
        accounts = project.ledger("dedup").accounts
        return 1 + sum(accounts[source].kept.bytes for source in job.names or accounts) / MB / 500

    def verify(self, project: Project, ledger: Ledger) -> None:
        from corpusmill.outputs.lines import check_lines

        accounts, removed = project.ledger("dedup").accounts, project.removals().sources
        sources = JobId.parse(ledger.job).names or accounts
        left = total(accounts[source].kept - removed.get(source, Tally()) for source in sources)
        check_lines(written(project, ledger), left.documents)


class JoinSourceStage(_Joined):
    name = "join_source"
    wildcards = ("source",)

    def jobs(self, project: Project) -> Sequence[tuple[str, ...]]:
        return [(source,) for source in project.config.sources]

    def needs(self, project: Project, job: JobId) -> Sequence[JobId]:
        return [JobId("dedup")]

    def settings(self, project: Project, job: JobId) -> Any:
        return super().settings(project, job) | removal_key(project.removals().sources.get(job.names[0]))

    def claims(self, project: Project) -> Sequence[Claim]:
        return [("text", "joined", "sources", f"{source}.txt") for source in project.config.sources]

    def memory_mb(self, project: Project, job: JobId) -> float:
        """No ledger before `layout` knows the largest document, so this allows for one of 50 MB."""
        return BASE_MB + min(200, 4 * project.ledger("dedup").accounts[job.names[0]].read.bytes / MB)


class JoinCorpusStage(_Joined):
    name = "join_corpus"
    reads_work_files = False

    def needs(self, project: Project, job: JobId) -> Sequence[JobId]:
        return JoinSourceStage().targets(project)

    def checked_first(self, project: Project, job: JobId) -> Sequence[JobId]:
        return self.needs(project, job)

    def claims(self, project: Project) -> Sequence[Claim]:
        return [("text", "joined", "corpus.txt")]

    def settings(self, project: Project, job: JobId) -> Any:
        return {"order": list(project.config.sources)}


STAGES: list[OutputStage[Any]] = [JoinSourceStage(), JoinCorpusStage()]
