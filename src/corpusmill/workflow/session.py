"""What happens around Snakemake's execution of the graph."""

import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import orjson

from corpusmill.base.errors import UserError
from corpusmill.base.paths import JobId
from corpusmill.jobs.project import Project
from corpusmill.report.files import adopt_orphans, refuse_foreign_manifest
from corpusmill.report.summary import summary
from corpusmill.stages import all_stages
from corpusmill.workflow import failures, freshness
from corpusmill.workflow.guard import sole_run
from corpusmill.workflow.memory import available_mb

_MOST_FAILURES_SHOWN = 20


@contextmanager
def plain_errors() -> Iterator[None]:
    """End the process with the message alone. Snakemake would wrap any exception in a traceback."""
    try:
        yield
    except UserError as error:
        raise SystemExit(f"Error: {error}") from None


def check(project: Project) -> None:
    for stage in all_stages().values():
        stage.check(project)
    refuse_foreign_manifest(project.paths)


def preview(project: Project, workflow: Any) -> None:
    """Show a dry run the damage that only the ledgers know of, without touching them."""
    review = freshness.review(project)
    stale = {str(project.paths.ledger(job)) for job in review.stale if job in review.wanted}
    workflow.dag_settings.forcerun = frozenset(workflow.dag_settings.forcerun) | stale


@contextmanager
def running(project: Project, workflow: Any, *, on_slurm: bool, local: bool) -> Iterator[None]:
    paths = project.paths
    try:
        with sole_run(paths, on_slurm=on_slurm):
            for leftovers in (paths.states, paths.scratches):
                shutil.rmtree(leftovers, ignore_errors=True)
            adopt_orphans(paths)
            freshness.retire(project, freshness.review(project).stale)
            workflow.dag_settings.force_incomplete = True
            # Without a global limit Snakemake ignores requests. On a cluster, a limit would cap them.
            if local and "mem_mb" not in workflow.resource_settings.resources:
                workflow.register_resource("mem_mb", max(1, int(0.9 * available_mb())))
            yield
    except Exception as error:
        if messages := _failures(project, workflow, error):
            raise UserError("\nError: ".join(messages)) from None
        raise
    if paths.report.exists():
        print(f"\n{summary(orjson.loads(paths.report.read_bytes()), paths.root)}", file=sys.stderr)


def _failures(project: Project, workflow: Any, error: Exception) -> list[str]:
    ledgers = f"{project.paths.ledgers}/"
    outputs = [str(job.output[0]) for job in getattr(workflow.scheduler, "failed", ()) if job.output]
    jobs = sorted(JobId.parse(name[len(ledgers) : -len(".json")]) for name in outputs if name.startswith(ledgers))
    messages = [failures.explain(project, job) for job in jobs[:_MOST_FAILURES_SHOWN]]
    if len(jobs) > len(messages):
        messages.append(f"{len(jobs) - len(messages)} more jobs failed. `corpusmill status` lists them.")
    if not messages and (failures.disk_is_full(project) or "No space left on device" in str(error)):
        messages.append(f"The run ran out of disk space. {failures.disk_advice(project)}")
    if not messages and isinstance(error, OSError) and workflow.dag is None:
        messages.append(f"Cannot use {error.filename}: {error.strerror}. Set `output_dir` to a folder you can write.")
    return messages
