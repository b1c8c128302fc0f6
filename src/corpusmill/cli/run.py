"""`corpusmill run`: Snakemake, with progress by stage in place of its account of every job."""

import argparse
import os
import re
import signal
import subprocess
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import chdir, suppress
from pathlib import Path
from threading import Thread
from typing import IO

from rich.console import Console
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table

from corpusmill import snakefile
from corpusmill.base.messages import printable
from corpusmill.base.units import duration
from corpusmill.cli.status import Status, status_of
from corpusmill.cli.workspace import at_home, latest_run, output_folder
from corpusmill.config.files import read_file
from corpusmill.errors import UserError

#: Looking at every ledger takes seconds in a large run. It may take this share of a core.
_WATCHING_SHARE = 0.02
#: Off a terminal, a stage that goes on is mentioned this often.
_LINE_SECONDS = 30
#: On SLURM each look is a question to the controller, which all users share.
_SQUEUE_SECONDS = 30


def _options(arguments: Sequence[str]) -> argparse.Namespace:
    """The few of Snakemake's options that say where the run writes, and which defaults it lacks."""
    parser = argparse.ArgumentParser(prog="corpusmill run", add_help=False, allow_abbrev=False)
    parser.add_argument("--configfile", "--configfiles", nargs="+", type=Path, default=[])
    parser.add_argument("--config", "-C", nargs="*", default=[])
    parser.add_argument("--directory", "-d", type=Path, default=Path())
    parser.add_argument("--cores", "-c", "--jobs", "-j", "--profile", dest="sized", nargs="?", const=True)
    parser.add_argument("--dry-run", "--dryrun", "-n", "-np", "--verbose", dest="talks", action="store_true")
    return parser.parse_known_args(arguments)[0]


def run_workflow(arguments: Sequence[str]) -> int:
    options = _options(arguments)
    _check_configs(options.configfile, options.config)
    defaults = [] if options.talks else ["--logger", "corpusmill", "--quiet", "rules", "progress", "host", "reason"]
    defaults += [] if options.sized or "SNAKEMAKE_PROFILE" in os.environ else ["--cores", "all"]
    # This one comes last, since it ends the list of `--quiet`. The user's own `--snakefile` overrides it.
    defaults += ["--snakefile", next(filter(os.path.exists, ("Snakefile", "workflow/Snakefile")), snakefile())]
    console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)
    command, started = [sys.executable, "-m", "snakemake", *defaults, *arguments], time.time()

    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, errors="replace") as process:
        # Ctrl-C reaches Snakemake by itself, which then ends its jobs. Its last words should still be shown.
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        signal.signal(signal.SIGTERM, lambda *_: process.terminate())
        relay = Thread(target=_relay, args=(process.stderr, console))
        relay.start()
        show = _draw if console.is_terminal else _print_lines
        show(_watch(process, relay, options, started), console)
    return process.returncode if process.returncode >= 0 else 128 - process.returncode


def _check_configs(files: Iterable[Path], overrides: Iterable[str]) -> None:
    """Refuse a broken config. Snakemake reads it before any Snakefile, and would answer with a traceback."""
    for file in files:
        if not file.is_fifo():  # It can be read only once.
            read_file(file)
    for override in overrides:
        if not re.match(r"[A-Za-z_][\w-]*\w=", override):
            raise UserError(
                f"--config takes settings such as `seed=1` or `shards={{count: 4}}`, not {override!r}. Name a file "
                "with --configfile, and put targets first or after `--`."
            )


def _relay(stream: IO[str], console: Console) -> None:
    for line in stream:
        console.print(printable(line.rstrip("\n")))


def _watch(
    process: subprocess.Popen[str], relay: Thread, options: argparse.Namespace, since: float
) -> Iterator[Status]:
    files = [file.absolute() for file in options.configfile]
    overrides = dict(setting.partition("=")[::2] for setting in options.config)
    given = at_home(overrides["output_dir"]) if "output_dir" in overrides else None
    project = None
    while relay.is_alive():
        before, status = time.process_time(), None
        # Files come and go under a live run, and it is Snakemake that reports a faulty config.
        with suppress(OSError, ValueError, KeyError, UserError), chdir(options.directory):
            project = project or latest_run(output_folder(files, given), since - 1)
            status = project and status_of(project, explain=False)
        if status and process.poll() is None:
            yield status
        # The first looks also pay for imports, and a young run has to show progress all the same.
        spared = _SQUEUE_SECONDS if project and project.paths.submitted.exists() else 0
        pause = min(60, max(spared, (time.process_time() - before) / _WATCHING_SHARE), (time.time() - since) / 10)
        relay.join(max(1, pause))


def _draw(statuses: Iterator[Status], console: Console) -> None:
    with Live(console=console, auto_refresh=False, transient=True) as live:
        for status in statuses:
            live.update(_bars(status), refresh=True)


def _bars(status: Status) -> Table:
    grid = Table.grid(padding=(0, 2))
    for stage in status.stages:
        remarks = [f"{count:,} {name}" for name, count in stage.counts().items() if count]
        remarks.append(f"{duration(stage.seconds_left)} left" if stage.seconds_left else "")
        bar = ProgressBar(stage.jobs, stage.done, width=30)
        grid.add_row(stage.name, bar, f"{stage.done:,}/{stage.jobs:,}", ", ".join(filter(None, remarks)))
    grid.add_row("", "", "", status.headline())
    return grid


def _print_lines(statuses: Iterator[Status], console: Console) -> None:
    seen: set[tuple[str, bool]] = set()
    last_time = 0.0
    for status in statuses:
        active = [it for it in status.stages if it.running or it.queued or it.preempted or 0 < it.done < it.jobs]
        names = {(stage.name, bool(stage.preempted)) for stage in active}
        if active and (names - seen or time.monotonic() - last_time >= _LINE_SECONDS):
            counts = ", ".join(f"{stage.name} {stage.done:,}/{stage.jobs:,}" for stage in active)
            console.print(f"[{time.strftime('%H:%M:%S')}] {counts}; {status.headline()}")
            seen, last_time = seen | names, time.monotonic()
