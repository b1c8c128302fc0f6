"""What the Snakemake on a node does about a SLURM job that was requeued, as after a preemption."""

import os
from typing import Any

from corpusmill.base.paths import Paths
from corpusmill.jobs.state import slurm_job_id
from corpusmill.workflow import internals
from corpusmill.workflow.cluster.submissions import members_of


def skip_finished(workflow: Any, paths: Paths) -> None:
    """SLURM starts the job's command from the beginning."""
    if "SLURM_RESTART_COUNT" not in os.environ:
        return
    finished = [(it.rule, it.wildcards) for it in members_of(paths, slurm_job_id()) if it.has_finished(paths)]
    if finished and not internals.drop_assigned(workflow, finished):
        raise SystemExit(0)
