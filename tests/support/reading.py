"""Runs split, plan and extract on one source inside the test's own process."""

import json
import runpy
from dataclasses import dataclass
from functools import cache

from corpusmill.base.paths import JobId
from corpusmill.config.loading import check_config
from corpusmill.corpus import tables
from corpusmill.jobs.job import Job
from corpusmill.jobs.project import Project
from corpusmill.reading.summary import require_readable
from corpusmill.stages.reading import ExtractStage, PlanStage, SplitStage
from support.data import ROOT


@cache
def _main(stage):
    return runpy.run_path(str(ROOT / "scripts" / f"{stage}.py"))["main"]


def run_job(project, stage, *names):
    with Job(project, stage, *names) as job:
        _main(stage.name)(job)
    return job.ledger


def project_for(folder, paths, format, part_mb=256, **settings):
    paths = [str(path) for path in (paths if isinstance(paths, list) else [paths])]
    source = {"format": format, "paths": paths, **settings}
    return Project(check_config({"output_dir": str(folder), "part_mb": part_mb, "sources": {"s": source}}))


def plan(project):
    """The parts of the source `s`, each with its size."""
    PlanStage().check(project)
    if PlanStage().needs(project, JobId("plan", ("s",))):
        run_job(project, SplitStage(), "s")
    return run_job(project, PlanStage(), "s").notes["parts"]


@dataclass
class Result:
    project: Project
    parts: dict
    ledgers: list
    rows: list

    @property
    def kept(self):
        return [row for row in self.rows if not row["dropped"]]

    @property
    def texts(self):
        return [row["text"] for row in self.kept]

    @property
    def metas(self):
        return [json.loads(row["meta"] or "{}") for row in self.kept]

    @property
    def report(self):
        return ExtractStage().report(self.project, self.ledgers)["sources"]["s"]

    @property
    def was_split(self):
        return "split/s" in self.project.ledger("plan", "s").needs

    def check(self):
        require_readable(self.project, "s", self.ledgers)


def read_source(folder, paths, format, **settings):
    project = project_for(folder, paths, format, **settings)
    parts = plan(project)
    ledgers = [run_job(project, ExtractStage(), "s", part) for part in parts]
    files = [project.paths.part("extract", "s", part) for part in parts]
    rows = [row for file in files for batch in tables.read_batches(file) for row in batch.to_pylist()]
    assert len({row["id"] for row in rows}) == len(rows) == sum(it.accounts["s"].read.documents for it in ledgers)
    return Result(project, parts, ledgers, rows)
