"""The parts that `plan` has cut each source into, as the jobs after it see them."""

from collections.abc import Collection
from contextlib import suppress

from corpusmill.base.integrity import DamagedFile
from corpusmill.base.units import BASE_MB, MB, number_of
from corpusmill.corpus.units import unknown_source
from corpusmill.engine.job import Job
from corpusmill.engine.project import Project
from corpusmill.engine.stage import Names, Unit
from corpusmill.reading.facts import ExtractFacts, PlanFacts

#: The copies of a record while it is parsed. One emoji makes a `str` four times as large.
PARSING_COPIES = 7


def plan_of(project: Project, source: str) -> PlanFacts:
    return project.job("plan", source=source).awaited().facts(PlanFacts)


def parts_of(project: Project, source: str) -> dict[str, int]:
    """A source's parts in reading order, each with its estimated bytes when uncompressed."""
    plan = plan_of(project, source)
    if plan.shares_templates:  # They are in the key of `extract`.
        project.job("templates", source=source).awaited()
    return plan.parts


def is_chunk(plan: Job, part: str | None) -> bool:
    """Whether the part is read from a file that `split` wrote."""
    from corpusmill.reading.pieces import read_pieces

    return part is not None and bool(next(read_pieces(plan.file("pieces", part=part))).chunk)


def part_jobs(job: Job, stage: str) -> list[Job]:
    """A stage's jobs for the parts of this job's source."""
    return [job.of(stage, part=part) for part in parts_of(job.project, job.source)]


def part_names(project: Project, sources: Collection[str]) -> list[Names]:
    return [(source, part) for source in sources for part in parts_of(project, source)]


def refusal_of_part(job: Job) -> str:
    """Why the job's source does not exist. A wiki's part cannot be judged before its templates are known."""
    if not (refusal := unknown_source(job)) and job.config.sources[job.source].renders_wikitext:
        parts_of(job.project, job.source)
    return refusal


def _first_file(job: Job) -> str:
    from corpusmill.reading.pieces import read_pieces

    with suppress(FileNotFoundError, DamagedFile):
        pieces = read_pieces(job.of("plan").file("pieces", part=job.part))
        first, *others = dict.fromkeys(piece.name for piece in pieces)
        return f"{first} and {number_of(len(others), 'more file')}" if others else first
    return ""


EACH_PART = Unit(
    ("source", "part"),
    names=part_names,
    stand_ins=lambda project: [(source, "") for source in project.config.sources],
    refusal=refusal_of_part,
    detail=_first_file,
    to_shorten="Lower `part_mb`",
)


def part_mb(job: Job) -> float:
    """The text that `extract` kept of the job's part."""
    return job.of("extract").ledger.account(job.source).kept.bytes / MB


def largest_text(job: Job) -> tuple[float, int]:
    """The megabytes and the lines of the largest text in the job's part, source or corpus, be it kept or dropped.

    Whoever reads one text of a batch unpacks all. Both are 0 where no text fills a batch by itself.
    """
    is_of_a_part = "part" in job.wildcards
    extractions = [job.of("extract")] if is_of_a_part else job.project.jobs("extract", job.wildcards.get("source", ""))
    facts = [extraction.facts(ExtractFacts) for extraction in extractions]
    return max((it.largest for it in facts), default=0) / MB, max((it.largest_lines for it in facts), default=0)


def sampling_mb(job: Job) -> float:
    """The peak of a job that quotes a few documents, of which one may be huge."""
    return min(BASE_MB + max(150, 6 * largest_text(job)[0]), job.config.memory_mb)
