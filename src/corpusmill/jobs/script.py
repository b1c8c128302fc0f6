"""The command line that every file in `scripts/` shares."""

import argparse
import gc
import os
import sys
import traceback
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, NoReturn, TextIO

from corpusmill.base.errors import UserError
from corpusmill.base.integrity import DamagedFile
from corpusmill.base.messages import printable
from corpusmill.base.paths import JobId
from corpusmill.jobs.job import Job
from corpusmill.jobs.keys import require_run_versions
from corpusmill.jobs.ledger import Usage
from corpusmill.jobs.project import Project
from corpusmill.jobs.stage import Stage
from corpusmill.jobs.state import State


class _NoPandas:
    @staticmethod
    def find_spec(name: str, *_: object, **__: object) -> None:
        if name == "pandas":
            raise ModuleNotFoundError(name)


class _Log:
    """Whatever a job or its libraries print is masked on its way to the log."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def write(self, text: str) -> int:
        return self._stream.write(printable(text))

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


def _keep_pandas_out() -> None:
    """PyArrow imports pandas on its first conversion, which costs more than a small job. Let that one try fail."""
    if not (pyarrow := sys.modules.get("pyarrow")):
        return
    sys.meta_path.insert(0, _NoPandas)
    pyarrow.array([0])
    sys.meta_path.remove(_NoPandas)


def run(stage: Stage, main: Callable[[Job], None]) -> None:
    parser = argparse.ArgumentParser(description=sys.modules[main.__module__].__doc__)
    parser.add_argument("config", type=Path, help="a checked config from work/configs/")
    for wildcard in stage.wildcards:
        parser.add_argument(wildcard)
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--mem-mb", type=int, default=0, help="the request, for the ledger")
    parser.add_argument("--minutes", type=int, default=0, help="the request, for the ledger")
    arguments = parser.parse_args()
    # What is imported stays to the end, so collections need not visit it.
    gc.freeze()
    gc.enable()
    _keep_pandas_out()
    sys.stdout, sys.stderr = _Log(sys.stdout), _Log(sys.stderr)
    names = tuple(getattr(arguments, wildcard) for wildcard in stage.wildcards)
    try:
        project = Project.thaw(arguments.config)
    except UserError as error:
        sys.exit(str(error))

    state_file = project.paths.state(JobId(stage.name, names))
    state = State.of_this_process(arguments.mem_mb)
    try:
        state.write(state_file)
        require_run_versions([*stage.libraries, *stage.libraries_of(project, JobId(stage.name, names))])
        granted = Usage(arguments.threads, arguments.mem_mb, arguments.minutes)
        Job(project, stage, *names, granted=granted).run(main)
    except KeyboardInterrupt:
        state.note_ending("interrupted", state_file)
        sys.exit("Interrupted.")
    except Exception as error:
        state.refused = isinstance(error, UserError)
        state.error = str(error) if state.refused else printable(f"{type(error).__name__}: {error}")
        if isinstance(error, DamagedFile):
            state.error = f"{error.finding} Run again to make anew what is damaged. If this recurs, check the disk."
            state.damaged = [project.paths.name_of(it) for it in error.paths if it.is_relative_to(project.paths.root)]
        with suppress(OSError):  # The disk may be full.
            state.write(state_file)
        sys.exit(state.error if state.refused else traceback.format_exc())
    state_file.unlink()
    if not stage.runs_users_code(project):
        _exit_at_once()
    gc.freeze()


def _exit_at_once() -> NoReturn:
    """Every file is closed, and taking the interpreter apart would cost a tenth of a small job."""
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(0)
