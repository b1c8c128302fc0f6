"""Under `clean.max_line_documents`: `hash_lines` goes through each part, and `common_lines` counts for a source."""

from collections.abc import Sequence
from typing import Any

from corpusmill.base.paths import JobId
from corpusmill.base.units import BASE_MB, MB
from corpusmill.clean.facts import HashLinesFacts
from corpusmill.jobs.project import Project
from corpusmill.jobs.stage import Stage
from corpusmill.stages.clean import declared, part_mb
from corpusmill.stages.extract import largest_text
from corpusmill.stages.reading import PARSING_COPIES
from corpusmill.steps.lines import CommonLines

#: What a line's hash takes while those of one document are told apart.
_LINE_BYTES = 140


def line_limit(project: Project, source: str) -> int:
    return declared(project, source).step(CommonLines).settings.max_line_documents or 0


def hashed_parts(project: Project, source: str) -> dict[str, HashLinesFacts]:
    return {part: project.ledger("hash_lines", source, part).facts(HashLinesFacts) for part in project.parts(source)}


class _LineStage(Stage):
    @property
    def switch(self) -> str:
        return "clean.max_line_documents"

    def is_on(self, project: Project) -> bool:
        return any(line_limit(project, source) for source in project.config.sources)


class HashLinesStage(_LineStage):
    name = "hash_lines"
    wildcards = ("source", "part")
    read_until = "common_lines"

    def needs(self, project: Project, job: JobId) -> Sequence[JobId]:
        return [JobId("extract", job.names)]

    def memory_mb(self, project: Project, job: JobId) -> float:
        size_mb, lines = largest_text(project, *job.names)
        return BASE_MB + max(5 * min(part_mb(project, *job.names), 50), 3 * size_mb + _LINE_BYTES * lines / MB)

    def minutes(self, project: Project, job: JobId) -> float:
        return 1 + part_mb(project, *job.names) / 600


class CommonLinesStage(_LineStage):
    name = "common_lines"
    wildcards = ("source",)
    read_until = "clean"

    def needs(self, project: Project, job: JobId) -> Sequence[JobId]:
        (source,) = job.names
        parts = project.parts(source)
        # It quotes the commonest lines from what was extracted.
        by_part = [JobId(stage, (source, part)) for stage in ("extract", HashLinesStage.name) for part in parts]
        return [JobId("plan", job.names), *by_part]

    def settings(self, project: Project, job: JobId) -> Any:
        return {"max_line_documents": line_limit(project, *job.names)}

    def _lines(self, project: Project, source: str) -> int:
        return sum(part.lines + part.rows for part in hashed_parts(project, source).values())

    def memory_mb(self, project: Project, job: JobId) -> float:
        counting = 3 * min(project.buffer_mb, self._lines(project, *job.names) * 60 / MB)
        # A document's lines are counted together, and a quoted line may come from the largest.
        size_mb, lines = largest_text(project, *job.names)
        return BASE_MB + max(150, counting + _LINE_BYTES * lines / MB, PARSING_COPIES * size_mb)

    def minutes(self, project: Project, job: JobId) -> float:
        return 2 + self._lines(project, *job.names) / 30_000_000


STAGES: list[Stage] = [HashLinesStage(), CommonLinesStage()]
