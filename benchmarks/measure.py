"""Running the workflow or a peer, and measuring its process tree."""

import math
import os
import shutil
import subprocess
import sys
import threading
import time
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import orjson
import psutil
from corpus import MB, Corpus
from huggingface_hub import hf_hub_download

from corpusmill.base.versions import version_of
from corpusmill.engine.records import stored_ledgers
from corpusmill.pipeline import paths_in

ROOT = Path(__file__).resolve().parents[1]
sys.path.append(str(ROOT / "tests"))

GPT2, BERT = "openai-community/gpt2", "google-bert/bert-base-uncased"
UNCLEANED = {"clean": {"preset": "none"}, "dedup": {"method": "none"}}
ONE_SHARD = {"shards": {"count": 1, "valid": 0, "test": 0}}
_ONE_THREAD = dict.fromkeys(["RAYON_NUM_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"], "1")
_TINY_SCALE = 0.002
#: A peer that takes so long runs once.
_STEADY_SECONDS = 15
#: The peers get our versions of the first.
_SHARED_LIBRARIES = (
    "tokenizers",
    "gigatoken",
    "sentencepiece",
    "trafilatura",
    "ftfy",
    "langdetect",
    "pycld2",
    "orjson",
)
_PEERS = (
    "datatrove[io]==0.10.1",
    "wikiextractor==3.1.0",
    "spacy",
    "nltk",
    "regex",
    "xxhash<4",
    "fasteners",
    "tldextract",
)


class Run(NamedTuple):
    folder: Path
    cpu: float
    wall: float
    #: Of all its processes together, with shared pages counted once.
    peak_mb: float
    #: The most that `results` held at once beyond its deliverables. Those are written under `work` at first.
    work_mb: float
    #: Of the workflow: report.json, and each job's usage.
    report: dict
    usages: dict

    def seconds(self, *stages):
        return sum(usage.cpu_seconds for job, usage in self.usages.items() if job.stage in stages)

    @property
    def peaks(self):
        """By stage, the highest."""
        return {name: stage["peak_mb"] for name, stage in self.report["stages"].items()}

    @property
    def text_mb(self):
        return sum(source["bytes"]["read"] for source in self.report["sources"].values()) / MB


def emptied(folder):
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    return folder


def bytes_under(folder):
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


def measure(command, folder, passing=(0,), **variables):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    environment |= {"SLURM_CONF": os.devnull} | variables
    results, peaks, held, ended = folder / "results", [0], [0], threading.Event()

    def watch(root):
        while not ended.wait(0.5):
            with suppress(psutil.Error, OSError):
                peaks.append(sum(one.memory_full_info().pss for one in [root, *root.children(recursive=True)]))
                held.append(bytes_under(results) if len(peaks) % 2 else 0)

    with (folder / "console.txt").open("w") as console:
        started = time.perf_counter()
        process = subprocess.Popen(list(map(str, command)), cwd=folder, env=environment, stdout=console, stderr=console)
        threading.Thread(target=watch, args=[psutil.Process(process.pid)], daemon=True).start()
        _, status, usage = os.wait4(process.pid, 0)
        wall = time.perf_counter() - started
        ended.set()
    if os.waitstatus_to_exitcode(status) not in passing:
        sys.exit(f"Failed in {folder}:\n{(folder / 'console.txt').read_text()[-3000:]}")
    work = bytes_under(results / "work") + max(0, max(held) - bytes_under(results))
    return Run(folder, usage.ru_utime + usage.ru_stime, wall, max(peaks) / MB, work / MB, {}, {})


def timed(function, *arguments):
    """The result, and the CPU seconds."""
    started = time.process_time()
    return function(*arguments), time.process_time() - started


def config_for(*paths, format="jsonl", language="en", **settings):
    source = {"format": format, "paths": list(map(str, paths)), "language": language}
    return {"sources": {"corpus": source}, "tokenizer": {"load": GPT2}, "outputs": {"megatron": {}}} | settings


def with_source(config, **settings):
    return config | {"sources": {"corpus": config["sources"]["corpus"] | settings}}


def ratio(first, second):
    """At a tiny size, a time can be 0."""
    return first / second if second else math.nan


def print_table(header, rows):
    for row in [header, ["---"] * len(header), *rows]:
        print("|", " | ".join(map(_cell, row)), "|")
    print(flush=True)


def _cell(value):
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
    return str(value)


def _quickened(config):
    """The config with few jobs, and without the seconds that GPT-2's tokenizer takes to load."""
    if config["tokenizer"] == {"load": GPT2}:
        config = config | {"tokenizer": {"train": "bpe", "vocab_size": 300}}
    return config if "phases" in config else config | {"shards": config.get("shards", {}) | {"count": 1}}


class Bench:
    def __init__(self, options):
        self.folder, self.data, self.against = options.folder.resolve(), options.data.resolve(), options.against
        self.is_tiny, self._python = options.tiny, options.python
        self.repeats, self.scale = (1, _TINY_SCALE) if options.tiny else (options.repeats, options.scale)
        self.corpus = Corpus(self.data, self.folder / f"inputs-{self.scale}", self.scale)
        #: Promises that were broken, such as a job over its memory. They fail the command.
        self.faults = []

    def some(self, cases):
        """All cases of a list or a dictionary, or in a tiny run the first."""
        return list(cases.items() if isinstance(cases, dict) else cases)[: 1 if self.is_tiny else None]

    def run(self, config, *arguments, name="run", again=False, cores=2, home=ROOT):
        """Run the workflow that `home` holds. Retries are off, so that none can hide a failure."""
        folder = self.folder / name if again else emptied(self.folder / name)
        (folder / "config.json").write_bytes(orjson.dumps(_quickened(config) if self.is_tiny else config))
        options = ["--snakefile", home / "Snakefile", "--configfile", "config.json", "--cores", cores, "--retries", 0]
        path = os.pathsep.join(map(str, [home / "src", ROOT / "benchmarks"]))
        run = measure([self._python, "-m", "snakemake", *options, *arguments], folder, PYTHONPATH=path)
        paths = paths_in(folder / config.get("output_dir", "results"))
        usages = {job: ledger.usage for job, ledger in stored_ledgers(paths).items()}
        return run._replace(
            report=orjson.loads(paths.report.read_bytes()) if paths.report.exists() else {}, usages=usages
        )

    def best(self, *configs):
        """The cheapest run of each config. They take turns, since the machine's speed drifts."""
        rounds = [list(map(self.run, configs)) for _ in range(self.repeats)]
        return [min(tries, key=lambda run: run.cpu) for tries in zip(*rounds, strict=True)]

    def command(self, *arguments, passing=(0,)):
        """Run `corpusmill` in the folder of the last run."""
        return measure([self._python, "-m", "corpusmill", *arguments], self.folder / "run", passing)

    @cached_property
    def _peers_python(self):
        python = self.folder / "peers" / "bin" / "python"
        if not python.exists():
            wanted = [*(f"{name}=={version_of(name)}" for name in _SHARED_LIBRARIES), *_PEERS]
            subprocess.run(["uv", "venv", "--quiet", "--python", sys.executable, python.parents[1]], check=True)
            compiled = [] if self.is_tiny else ["--compile"]
            subprocess.run(["uv", "pip", "install", "--quiet", *compiled, "--python", python, *wanted], check=True)
        return python

    def peer(self, name, path, tokenizer=None, language="en"):
        """The CPU seconds that a function of peers.py takes on an input."""
        tokenizer = tokenizer or hf_hub_download(GPT2, "tokenizer.json")
        command = [self._peers_python, ROOT / "benchmarks" / "peers.py", name, path, tokenizer, language]
        variables = _ONE_THREAD | {"PYTHONPATH": str(ROOT / "src")}
        seconds = [measure(command, emptied(self.folder / "peer"), **variables).cpu]
        while len(seconds) < self.repeats and seconds[0] < _STEADY_SECONDS:
            seconds.append(measure(command, emptied(self.folder / "peer"), **variables).cpu)
        return min(seconds)

    def peer_rate(self, name, small, large, *arguments, **more):
        """The MB of input that each further CPU second gives a peer."""
        if self.is_tiny:
            return ratio(self.corpus.megabytes(large), self.peer(name, large, *arguments, **more))
        before, after = (self.peer(name, path, *arguments, **more) for path in (small, large))
        return self.rate(small, large, after - before)

    def rate(self, small, large, extra_seconds):
        return ratio(self.corpus.megabytes(large) - self.corpus.megabytes(small), extra_seconds)
