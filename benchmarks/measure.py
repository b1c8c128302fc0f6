"""Running a command, or the whole workflow, and measuring its process tree."""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import threading
import time
from contextlib import suppress
from dataclasses import astuple, dataclass
from pathlib import Path

import orjson
import psutil

ROOT = Path(__file__).resolve().parents[1]
MB = 1_000_000
GPT2 = "openai-community/gpt2"


@dataclass(frozen=True)
class Cost:
    cpu: float
    wall: float
    #: The processes' resident memory, summed.
    peak_mb: float
    #: What the command left in its folder.
    disk_mb: float
    #: The most that `results` held at once beyond its deliverables. Those are written under `work` at first.
    work_mb: float = 0


def options(description):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--data", type=Path, default=ROOT.parent / "shared" / "data", help="see corpus.py")
    parser.add_argument("--folder", type=Path, default=ROOT / "results" / "benchmarks", help="for inputs and runs")
    return parser


def median(costs):
    return Cost(*map(statistics.median, zip(*map(astuple, costs), strict=True)))


def emptied(folder):
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    return folder


def bytes_under(folder):
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


def measure(command, folder, **variables):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    environment |= {"SLURM_CONF": os.devnull} | variables
    results, peaks, held, ended = folder / "results", [0], [0], threading.Event()

    def watch(root):
        while not ended.wait(0.2):
            with suppress(psutil.Error):
                peaks.append(sum(one.memory_info().rss for one in [root, *root.children(recursive=True)]))
            with suppress(OSError):
                held.append(bytes_under(results) if len(peaks) % 5 == 0 else 0)

    with (folder / "console.txt").open("w") as console:
        started = time.perf_counter()
        process = subprocess.Popen(list(map(str, command)), cwd=folder, env=environment, stdout=console, stderr=console)
        threading.Thread(target=watch, args=[psutil.Process(process.pid)], daemon=True).start()
        _, status, usage = os.wait4(process.pid, 0)
        wall = time.perf_counter() - started
        ended.set()
    if status:
        sys.exit(f"Failed in {folder}:\n{(folder / 'console.txt').read_text()[-3000:]}")
    work = bytes_under(results / "work") + max(0, max(held) - bytes_under(results))
    return Cost(usage.ru_utime + usage.ru_stime, wall, max(peaks) / MB, bytes_under(folder) / MB, work / MB)


def config_for(*paths, format="jsonl", language="en", **settings):
    source = {"format": format, "paths": list(map(str, paths)), "language": language}
    return {"sources": {"corpus": source}, "tokenizer": {"load": GPT2}, "outputs": {"megatron": {}}} | settings


def run_workflow(config, folder, *arguments, cores=2, home=ROOT):
    """`home` holds the workflow and its library. Retries are off, so that none can hide a failure."""
    (folder / "config.json").write_bytes(orjson.dumps(config))
    options = ["--snakefile", home / "Snakefile", "--configfile", "config.json", "--cores", cores, "--retries", 0]
    path = os.pathsep.join(map(str, [home / "src", ROOT / "benchmarks"]))
    return measure([sys.executable, "-m", "snakemake", *options, *arguments], folder, PYTHONPATH=path)


def report_of(folder):
    return orjson.loads((folder / "results" / "report.json").read_bytes())


def print_table(header, rows):
    for row in [header, ["---"] * len(header), *rows]:
        print("|", " | ".join(map(str, row)), "|")
    print(flush=True)
