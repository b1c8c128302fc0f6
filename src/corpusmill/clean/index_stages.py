"""`concatenate` judges the measurements and scores of all parts, and indexes a source. It ends the corpus."""

from collections.abc import Sequence
from typing import Any

from corpusmill.base.facts import as_json
from corpusmill.base.units import MB
from corpusmill.clean.facts import ConcatenateFacts
from corpusmill.clean.sources import cleaning_of, scores_of, step_of
from corpusmill.clean.steps.blocklist import Blocklist
from corpusmill.corpus.units import EACH_SOURCE
from corpusmill.engine.job import Job, combined
from corpusmill.engine.project import Project
from corpusmill.engine.stage import Cost, Lifetime, Stage, WorkFiles
from corpusmill.reading.planned import part_jobs, parts_of, plan_of, sampling_mb


def _needs(job: Job) -> list[Job]:
    templates = [job.of("templates")] if plan_of(job.project, job.source).shares_templates else []
    return [job.of("plan"), *templates, *part_jobs(job, "clean"), *job.project.jobs("score", job.source)]


def _key(job: Job) -> dict[str, Any]:
    thresholds = cleaning_of(job.project, job.source).judging_key(job.project.checksum)
    return thresholds | {"max_bad_share": job.config.sources[job.source].max_bad_share}


def _memory_mb(job: Job) -> float:
    ids_mb = 0.0
    if job.config.sources[job.source].id_field:
        documents = combined(part_jobs(job, "clean"), job.source).read.documents
        ids_mb = 2 * min(job.project.buffer_mb, documents * 60 / MB)
    return sampling_mb(job) + step_of(job, Blocklist).lists_mb + ids_mb


def _minutes(job: Job) -> float:
    passes = 1 + len(scores_of(job.project, job.source))
    return 2 + passes * sum(parts_of(job.project, job.source).values()) / MB / 2000


def _report(project: Project, jobs: Sequence[Job]) -> dict[str, Any]:
    sources = {job.source: as_json(job.facts(ConcatenateFacts)) for job in jobs}
    for figures in sources.values():
        del figures["rows"], figures["reasons"]
    return {"sources": sources}


CONCATENATE = Stage(
    "concatenate",
    Lifetime.CORPUS,
    each=EACH_SOURCE,
    writes={"index": "work/concatenate/{source}.index"},
    needs=_needs,
    user_files=lambda job: step_of(job, Blocklist).files,
    key=_key,
    revision=2,
    cost=Cost(_memory_mb, _minutes, can_spill=False),
    work_files=WorkFiles(quotes_documents=True),
    report=_report,
)

STAGES = [CONCATENATE]
