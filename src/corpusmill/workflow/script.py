"""Running one job's script as a process: its arguments, its log, its state and its end."""

import argparse
import gc
import os
import sys
import traceback
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, NoReturn, TextIO

from corpusmill.base.integrity import DamagedFile
from corpusmill.base.messages import printable
from corpusmill.base.no_pandas import keep_pandas_out
from corpusmill.base.units import MB
from corpusmill.engine.job import Job
from corpusmill.engine.keys import require_run_versions
from corpusmill.engine.ledger import Usage
from corpusmill.engine.project import Project
from corpusmill.engine.runner import main_of
from corpusmill.engine.running import RunningJob
from corpusmill.engine.state import State
from corpusmill.errors import UserError
from corpusmill.pipeline import project_of_job

#: The largest block of memory that a job keeps for its next batch. Fresh pages would cost a tenth of its time.
REUSED_MB = 9
_MENDS_ITSELF = "Run again to make anew what is damaged. If this recurs, check the disk."
_OF_ANOTHER_FOLDER = "This run only reads that file. Delete it, run the folder that made it again, and then this one."


def launch_command(config: Path | str, python: str = sys.executable) -> list[str]:
    """The command that runs a job, but for its options."""
    return [python, "-P", str(Path(__file__).with_name("launch.py")), str(config)]


def job_variables(threads: str = "1", reused_mb: int = REUSED_MB) -> dict[str, str]:
    """A job's environment. Snakemake sets the threads of OpenMP and BLAS, and Arrow follows OpenMP's."""
    return {
        "ARROW_DEFAULT_MEMORY_POOL": "system",
        "MALLOC_MMAP_THRESHOLD_": str(reused_mb * MB),
        "MALLOC_TRIM_THRESHOLD_": str(3 * reused_mb * MB),
        "RAYON_NUM_THREADS": threads,
    }


class _Log:
    """A stream that masks whatever a job or its libraries print."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def write(self, text: str) -> int:
        return self._stream.write(printable(text))

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


def _arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description="Run one job.")
    parser.add_argument("config", type=Path, help="a checked config from work/configs/")
    parser.add_argument("--job", required=True, help="such as shard/train_00000, or the path of that job's log")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--mem-mb", type=int, default=0, help="the request, for the ledger")
    parser.add_argument("--minutes", type=int, default=0, help="the request, for the ledger")
    return parser.parse_args()


def _job_named(project: Project, name: str) -> Job:
    if not Path(name).is_relative_to(project.paths.logs):
        return project.job_named(name)
    stage, *values = Path(name).relative_to(project.paths.logs).as_posix().removesuffix(".log").split("/")
    return project.job_in_rule(stage, dict(zip(project.stages[stage].each.in_rule, values, strict=True)))


def run(tell_of_success: Callable[[], object]) -> None:
    arguments = _arguments()
    try:
        project = project_of_job(arguments.config)
    except UserError as error:
        sys.exit(str(error))
    job = _job_named(project, arguments.job)
    main = main_of(job.stage.name)
    # What is imported stays to the end, so collections need not visit it.
    gc.freeze()
    gc.enable()
    keep_pandas_out()
    sys.stdout, sys.stderr = _Log(sys.stdout), _Log(sys.stderr)
    state_file, state = project.paths.state(job.id), State.of_this_process(arguments.mem_mb)
    try:
        state.write(state_file)
        require_run_versions(job.libraries())
        RunningJob(job, Usage(arguments.threads, arguments.mem_mb, arguments.minutes)).run(main)
    except KeyboardInterrupt:
        state.note_ending("interrupted", state_file)
        sys.exit("Interrupted.")
    except Exception as error:
        state.refused = isinstance(error, UserError)
        state.error = str(error) if state.refused else printable(f"{type(error).__name__}: {error}")
        if isinstance(error, DamagedFile):
            state.damaged = [project.paths.name_of(it) for it in error.paths if it.is_relative_to(project.paths.root)]
            state.error = f"{error.finding} {_MENDS_ITSELF if state.damaged else _OF_ANOTHER_FOLDER}"
        with suppress(OSError):  # The disk may be full.
            state.write(state_file)
        sys.exit(state.error if state.refused else traceback.format_exc())
    state_file.unlink()
    tell_of_success()
    if not job.stage.cost.runs_foreign_code(project):
        _exit_at_once()
    gc.freeze()


def _exit_at_once() -> NoReturn:
    """Exit without taking the interpreter apart, which costs a tenth of a small job. Every file is closed."""
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(0)
