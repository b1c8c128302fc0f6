"""Takedowns: `lookup` finds the listed documents in each part, and `remove` their copies and their shards.

No job `needs` them. A shard's key holds only what that shard loses, so the other shards stay current.
"""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from corpusmill.base.hashes import fingerprint
from corpusmill.base.paths import JobId
from corpusmill.base.units import BASE_MB, MB
from corpusmill.corpus.accounts import total
from corpusmill.jobs.ledger import Ledger
from corpusmill.jobs.project import Project
from corpusmill.jobs.stage import Stage
from corpusmill.shuffle.facts import RemoveFacts
from corpusmill.stages.clean import cleaning_of, part_mb
from corpusmill.steps.blocklist import Blocklist


def _lists(project: Project) -> list[Path]:
    return [Path(name).expanduser() for name in project.config.remove]


def entries_of(project: Project) -> list[str]:
    from corpusmill.shuffle.listed import read_entries

    return project.remember("entries to remove", lambda: read_entries(_lists(project)))


def url_field(project: Project, source: str) -> str:
    def compute() -> str:
        return str(cleaning_of(project, source).step(Blocklist).settings.url_field)

    return project.remember(("url field", source), compute)


class _RemovalStage(Stage):
    outgrows_memory = True

    @property
    def switch(self) -> str:
        return "remove"

    def is_on(self, project: Project) -> bool:
        return bool(project.config.remove)

    def user_files(self, project: Project, job: JobId) -> Sequence[Path]:
        return _lists(project)

    def settings(self, project: Project, job: JobId) -> Any:
        return {"entries": project.remember("hash of entries", lambda: fingerprint(entries_of(project)))}

    def memory_mb(self, project: Project, job: JobId) -> float:
        return BASE_MB + 50 + 1000 * len(entries_of(project)) / MB


class LookupStage(_RemovalStage):
    name = "lookup"
    wildcards = ("source", "part")

    def needs(self, project: Project, job: JobId) -> Sequence[JobId]:
        return [JobId("clean", job.names)]

    def settings(self, project: Project, job: JobId) -> Any:
        return super().settings(project, job) | {"url_field": url_field(project, job.names[0])}

    def minutes(self, project: Project, job: JobId) -> float:
        return 1 + part_mb(project, *job.names) / 500


class RemoveStage(_RemovalStage):
    name = "remove"
    reads_work_files = False

    def check(self, project: Project) -> None:
        if self.is_on(project):
            entries_of(project)

    def targets(self, project: Project) -> Sequence[JobId]:
        project.removals()  # A checkpoint joins Snakemake's graph only by being waited for.
        return [JobId(self.name)] if self.is_on(project) else []

    def needs(self, project: Project, job: JobId) -> Sequence[JobId]:
        return [JobId("layout"), *project.each_part(LookupStage.name)]

    def minutes(self, project: Project, job: JobId) -> float:
        return 1 + sum(account.read.documents for account in project.ledger("dedup").accounts.values()) / 10e6

    def report(self, project: Project, ledgers: Sequence[Ledger]) -> Mapping[str, Any]:
        facts, accounts = ledgers[0].facts(RemoveFacts), ledgers[0].accounts
        removed = total(tally for account in accounts.values() for tally in account.dropped.values())
        return {
            "remove": {
                "entries": facts.entries,
                "documents": removed.documents,
                "shards": list(facts.shards),
                "unmatched_count": facts.unmatched_count,
                "unmatched": facts.unmatched,
            }
        }
