"""The command line that every file in `scripts/` shares."""

import argparse
import os
import socket
import sys
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import orjson

from corpusmill.config import Config
from corpusmill.errors import UserError
from corpusmill.jobs.job import Job
from corpusmill.jobs.project import Project
from corpusmill.jobs.stage import Stage
from corpusmill.paths import JobId


def run(stage: Stage, main: Callable[[Job], None]) -> None:
    parser = argparse.ArgumentParser(description=sys.modules[main.__module__].__doc__)
    parser.add_argument("config", type=Path, help="a checked config from work/configs/")
    for wildcard in stage.wildcards:
        parser.add_argument(wildcard)
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--mem-mb", type=int, default=0, help="the request, for the ledger")
    arguments = parser.parse_args()
    names = tuple(getattr(arguments, wildcard) for wildcard in stage.wildcards)
    project = Project(Config.model_validate(orjson.loads(arguments.config.read_bytes())))

    state_file = project.paths.state(JobId(stage.name, names))
    state = {
        "host": socket.gethostname(),
        "pid": os.getpid(),
        "slurm_job": os.environ.get("SLURM_JOB_ID"),
        "started": time.time(),
        "requested_mb": arguments.mem_mb,
    }
    try:
        state_file.parent.mkdir(parents=True, exist_ok=True)
        state_file.write_bytes(orjson.dumps(state))
        with Job(project, stage, *names, threads=arguments.threads, requested_mb=arguments.mem_mb) as job:
            main(job)
    except Exception as error:
        expected = isinstance(error, UserError)
        message = str(error) if expected else f"{type(error).__name__}: {error}"
        with suppress(OSError):  # The disk may be full.
            state_file.write_bytes(orjson.dumps(state | {"error": message, "expected": expected}))
            print(message if expected else traceback.format_exc(), file=sys.stderr)
        sys.exit(1)
    state_file.unlink()
