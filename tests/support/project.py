"""Whole runs of the workflow in a temporary folder."""

import copy
import gzip
import hashlib
import json
import os
import shutil
import signal
import subprocess
import sys
import textwrap
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import yaml

from corpusmill.cli.init import initialise
from corpusmill.config.loading import check_config
from corpusmill.engine.records import jobs_under
from corpusmill.engine.stage import Lifetime
from corpusmill.outputs import OUTPUTS
from corpusmill.pipeline import STAGES, open_project, paths_in
from support import warm
from support.data import ROOT

MAY_DIFFER = ("work", "logs", "previous_tokenizers", "report.json", "report.html", "report.md")
CORPUS_STAGES = {name for name, stage in STAGES.items() if stage.lifetime is Lifetime.CORPUS}
CLOSING = {"verify", "report", "report_html"}
#: Those that the earlier releases know.
RELEASED_OUTPUTS = {
    "megatron": {"merge": True},
    "jsonl": {},
    "text": {"joined": True, "names": "nvidia"},
    "bert": {"equal_shards": True, "max_seq_length": [32, 64]},
    "electra": {},
    "nanogpt": {},
    "llmc": {},
    "nanotron": {},
    "wikiextractor": {"file_mb": 0.003},
}
EVERY_OUTPUT = {name: RELEASED_OUTPUTS.get(name, {}) for name in OUTPUTS} | {
    "megatron": {"merge": True, "by_source": True},
    "packed": {"seq_length": 32},
    "mds": {"seq_length": 32},
}


def example_config(**changes):
    """With the splits of the first release, whose bytes the golden files hold."""
    shards = {"count": 2, "valid": 0.1, "test": 0.1, "split_by": "id"}
    return yaml.safe_load((ROOT / "config" / "config.yaml").read_text()) | {"shards": shards} | changes


def write_jsonl(path, texts):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps({"text": text}) + "\n" for text in texts))
    return path


def flip_a_bit(path, random):
    """As a failing disk does it: the size and the time stay."""
    status, data = path.stat(), bytearray(path.read_bytes())
    data[random.randrange(len(data))] ^= 1 << random.randrange(8)
    path.write_bytes(data)
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


def with_fault(job, action, env=os.environ):
    """An environment in which the job will `die`, `swell` past its memory, or `wait` until `waiting` is deleted."""
    path = os.pathsep.join(filter(None, [str(ROOT / "tests" / "support" / "faults"), env.get("PYTHONPATH")]))
    return {**env, "PYTHONPATH": path, "FAULT": f"{job} {action}"}


def with_helper_jobs(path):
    """An environment with a copy of the library in which `scan` and `check` run on the smallest corpus."""
    package = shutil.copytree(ROOT / "src/corpusmill", path / "src/corpusmill")
    (path / "scripts").symlink_to(ROOT / "scripts")
    for name, sizes in {"reading/plan_stages": "200 * MB, 1000 * MB", "report/stages": "200 * MB, 500 * MB"}.items():
        module = package / f"{name}.py"
        assert sizes in module.read_text()
        module.write_text(module.read_text().replace(sizes, "1, 1000"))
    return os.environ | {"PYTHONPATH": str(package.parent)}


def wait_until(condition, seconds=600):
    deadline = time.time() + seconds
    while not (result := condition()):
        assert time.time() < deadline, "waited in vain"
        time.sleep(0.05)
    return result


def kill_tree(process):
    """SIGKILL a process and all of its descendants, as a power cut would."""
    victims = []
    waiting = [psutil.Process(process.pid)] if process.poll() is None else []
    while waiting:
        victims.append(waiting.pop())
        with suppress(psutil.NoSuchProcess):
            victims[-1].suspend()
            waiting += victims[-1].children()
    for victim in victims:
        with suppress(psutil.NoSuchProcess):
            victim.kill()
    process.wait()
    psutil.wait_procs(victims, timeout=1)


def hear_ctrl_c():
    """A process that a script has started in the background ignores it, and so would all its children."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    signal.signal(signal.SIGHUP, signal.SIG_DFL)


class Folder:
    """A working directory with a config. `Folder(tmp_path, config).run()` is a user's `snakemake --cores 2`."""

    def __init__(self, path, config):
        self.path, self.config = Path(path), config
        self.snakefile, self.environment = ROOT / "Snakefile", None
        self.path.mkdir(parents=True, exist_ok=True)

    @classmethod
    def example(cls, path, **changes):
        folder = cls(path, example_config(**changes))
        shutil.copytree(ROOT / "example", folder.path / "example")
        return folder

    @classmethod
    def tiny(cls, path, texts=("The mill turns.", "A second one."), **changes):
        """One JSONL file into one JSONL shard."""
        sources = {"s": {"format": "jsonl", "paths": ["in.jsonl"]}}
        config = {"sources": sources, "clean": {"preset": "none"}, "shards": {"count": 1}, "outputs": {"jsonl": {}}}
        write_jsonl(Path(path, "in.jsonl"), texts)
        return cls(path, config | changes)

    @classmethod
    def with_every_stage(cls, path, outputs=EVERY_OUTPUT):
        """The example, with a config that needs all that can run offline on small files."""
        folder = cls.example(path, outputs=copy.deepcopy(outputs), part_mb=0.003)
        folder.config["tokenizer"] = {"train": "wordpiece", "vocab_size": 500}
        folder.config["dedup"] = {"method": "near", "band_jobs": 1, "decontaminate": ["example/books/ferry.txt"]}
        folder.config["shards"] = {"count": 2, "valid": 0.2, "test": 0}
        pages = folder.path / "example/web/pages.jsonl"
        pages.with_suffix(".jsonl.gz").write_bytes(gzip.compress(pages.read_bytes(), mtime=0))
        pages.unlink()
        del folder.config["sources"]["wiki"], folder.config["sources"]["books"]
        return folder

    def copy_to(self, path):
        shutil.copytree(self.path, path)
        return Folder(path, json.loads(json.dumps(self.config)))

    @property
    def results(self):
        return self.path / self.config.get("output_dir", "results")

    @property
    def project(self):
        return open_project(check_config(self.config | {"output_dir": str(self.results)}))

    def command(self, *arguments, cores=2, cold=False):
        (self.path / "config.yaml").write_text(yaml.safe_dump(self.config, sort_keys=False, allow_unicode=True))
        options = ["--snakefile", str(self.snakefile), "--configfile", "config.yaml"]
        options += ["--cores", str(cores)] if cores else []
        return [sys.executable if cold else warm.python(), "-m", "snakemake", *options, *arguments]

    def run(self, *arguments, cores=2, fails=False, env=None, cold=False):
        """Returns the console's text. `self.ran` is then the set of jobs that finished, as `stage/wildcards`.

        With `cold`, Snakemake starts an interpreter of its own, as for a user.
        """
        before = self.finished()
        command, env = self.command(*arguments, cores=cores, cold=cold), env or self.environment
        done = subprocess.run(
            command, cwd=self.path, env=env, text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, timeout=1800
        )
        self.failed = done.returncode != 0
        assert fails in (None, self.failed), done.stdout[-6000:]
        self.ran = {job for job, written in self.finished().items() if before.get(job) != written}
        return done.stdout

    @contextmanager
    def started(self, *arguments, cores=2, env=None, cold=True):
        """A run in the background, with its console in `console.txt`. Without `cold`, it can only be killed whole."""
        command, env = self.command(*arguments, cores=cores, cold=cold), env or self.environment
        with (self.path / "console.txt").open("w") as console:
            options = {"stdout": console, "stderr": console, "process_group": 0, "preexec_fn": hear_ctrl_c}
            process = subprocess.Popen(command, cwd=self.path, env=env, **options)
        try:
            yield process
        finally:
            kill_tree(process)

    def finished(self):
        paths = paths_in(self.results)
        times = {}
        for job in jobs_under(paths.ledgers):
            with suppress(FileNotFoundError):  # A live run retires ledgers.
                times[str(job)] = paths.ledger(job).stat().st_mtime_ns
        return times

    def jobs(self, *stages):
        """All finished jobs of these stages."""
        return {job for job in self.finished() if job.split("/")[0] in stages}

    def with_rules(self, text):
        """Use a Snakefile as `corpusmill init` writes it, with these rules at its end."""
        initialise(self.path, "simplewiki")  # The example's recipe would bring back inputs that were removed.
        self.snakefile = self.path / "Snakefile"
        self.snakefile.write_text(self.snakefile.read_text() + "\n\n" + textwrap.dedent(text))
        return self

    def snapshot(self):
        """Every file of the output folder, with its size and time."""
        files = (path for path in self.results.rglob("*") if path.is_file())
        return {path: (path.stat().st_size, path.stat().st_mtime_ns) for path in files}

    def report(self):
        return json.loads((self.results / "report.json").read_text())

    def counts(self):
        """The part of the report that two runs of one config share."""
        report = self.report()
        sources = {name: [it["read"], it["kept"], it["dropped"]] for name, it in report["sources"].items()}
        return sources, report["splits"]

    def deliverables(self):
        """The SHA-256 of every file that must be the same for the same config."""
        names = (path.relative_to(self.results) for path in self.results.rglob("*") if path.is_file())
        return {
            name.as_posix(): hashlib.sha256((self.results / name).read_bytes()).hexdigest()
            for name in sorted(names)
            if name.parts[0] not in MAY_DIFFER and not name.name.startswith("data_args")
        }

    def documents(self, pattern="*"):
        """The records of the `jsonl` output, shard after shard."""
        shards = sorted((self.results / "jsonl").glob(f"{pattern}.jsonl"))
        return [json.loads(line) for shard in shards for line in shard.read_bytes().splitlines()]
