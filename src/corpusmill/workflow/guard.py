"""One run at a time in an output folder, with no job of an earlier run beside it."""

import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from corpusmill.base.locks import locked
from corpusmill.engine.paths import Paths
from corpusmill.engine.records import jobs_under
from corpusmill.engine.state import State
from corpusmill.errors import UserError
from corpusmill.workflow.cluster import slurm


@contextmanager
def sole_run(paths: Paths, *, on_slurm: bool = False) -> Iterator[bool]:
    """Holds the folder's lock, and says whether its file system has locks. Snakemake's own comes too late."""
    with ExitStack() as held:
        try:
            has_locks = held.enter_context(locked(paths.lock, wait=False))
        except TimeoutError:
            raise UserError(f"Another run is writing to {paths.root}. Wait for it, or stop it.") from None
        _refuse_live_jobs(paths, on_slurm)
        # The file outlives a killed run, so that a local rerun also looks for its jobs.
        if on_slurm:
            paths.submitted.touch()
        else:
            paths.submitted.unlink(missing_ok=True)
        yield has_locks


def _refuse_live_jobs(paths: Paths, on_slurm: bool) -> None:
    ask_slurm = on_slurm or (paths.submitted.exists() and shutil.which("squeue"))
    if ask_slurm and (ids := slurm.live_jobs(Path.cwd().resolve())):
        raise UserError(
            f"Jobs of an earlier run in this folder are still in SLURM's queue. Wait for them, or end them with "
            f"`scancel {' '.join(ids)}`, and run again."
        )
    states = [State.read(paths.state(job)) for job in jobs_under(paths.states)]
    if pids := [str(state.pid) for state in states if state.runs_on_this_host]:
        raise UserError(
            f"Jobs of an earlier run are still writing to {paths.root}. Wait for them, or end them with "
            f"`kill {' '.join(pids)}`, and run again."
        )
