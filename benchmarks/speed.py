"""corpusmill and its peers side by side, in CPU seconds of the whole process tree. Prints Markdown tables."""

import bz2
import hashlib
import shlex
import shutil
import subprocess
import sys
import time
import timeit
from contextlib import chdir, closing, redirect_stdout
from dataclasses import dataclass, replace
from itertools import takewhile
from pathlib import Path

import orjson
import pyarrow as pa
from corpus import Corpus, read_jsonl
from huggingface_hub import hf_hub_download
from measure import (
    GPT2,
    MB,
    ROOT,
    Cost,
    config_for,
    emptied,
    measure,
    median,
    options,
    print_table,
    report_of,
    run_workflow,
)

from corpusmill.base.integrity import CheckedFile
from corpusmill.base.versions import version_of
from corpusmill.cli.workspace import latest_run
from corpusmill.corpus.blocks import BlockReader, BlockWriter
from corpusmill.engine.paths import JobId
from corpusmill.engine.records import stored_ledgers
from corpusmill.engine.runner import Runner
from corpusmill.pipeline import STAGES, paths_in
from corpusmill.workflow.script import job_variables, launch_command

BERT = "google-bert/bert-base-uncased"
ONE_THREAD = {"RAYON_NUM_THREADS": "1", "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}


@dataclass(frozen=True)
class Result:
    tool: str
    sizes: list[float]
    costs: list[Cost]

    @property
    def marginal(self):
        return (self.sizes[1] - self.sizes[0]) / (self.costs[1].cpu - self.costs[0].cpu)


def megabytes(path):
    """Of text in JSONL, and of XML in a dump."""
    if path.suffix == ".bz2":
        return len(bz2.decompress(path.read_bytes())) / MB
    return sum(len(text.encode()) for text in read_jsonl(path)) / MB


def measure_job(folder, job):
    """Starts it as a rule does."""
    (config,) = paths_in(folder / "results").configs.iterdir()
    variables = job_variables(reused_mb=33) if job.stage in ("scatter", "score") else job_variables()
    return measure([*launch_command(config), f"--job={job}"], folder, **ONE_THREAD | variables)


class Bench:
    def __init__(self, folder, repeats):
        self.folder, self.repeats = folder, repeats
        self.run = folder / "run"
        self.python = folder / "peers" / "bin" / "python"
        if not self.python.exists():
            pinned = [
                f"{name}=={version_of(name)}" for name in ("tokenizers", "gigatoken", "ftfy", "langdetect", "pycld2")
            ]
            wanted = [*pinned, "datatrove==0.10.1", "wikiextractor==3.1.0", "orjson", "regex", "pyarrow", "pydantic"]
            subprocess.run(["uv", "venv", "--quiet", "--python", sys.executable, folder / "peers"], check=True)
            subprocess.run(
                ["uv", "pip", "install", "--quiet", "--compile", "--python", self.python, *wanted], check=True
            )

    def repeated(self, once):
        return median([once() for _ in range(self.repeats)])

    def ours(self, inputs, **settings):
        costs = [
            self.repeated(lambda path=path: run_workflow(config_for(path, **settings), emptied(self.run)))
            for path in inputs
        ]
        return Result("corpusmill", list(map(megabytes, inputs)), costs)

    def tokenize_job(self, inputs, tokenizer):
        costs = []
        for path in inputs:
            whole = {"clean": {"preset": "none"}, "shards": {"count": 1, "valid": 0, "test": 0}}
            run_workflow(config_for(path, tokenizer={"load": tokenizer}, **whole), emptied(self.run))
            written = report_of(self.run)["stages"]["tokenize"]["written_bytes"]
            cost = self.repeated(lambda: measure_job(self.run, JobId("tokenize", ("train_00000",))))
            costs.append(replace(cost, disk_mb=written / MB))
        return Result("tokenize job", list(map(megabytes, inputs)), costs)

    def peer(self, name, inputs, tokenizer=GPT2, language="en"):
        tokenizer_file = hf_hub_download(tokenizer, "tokenizer.json")

        def once(path):
            command = [self.python, Path(__file__).with_name("peers.py"), name, path, tokenizer_file, language]
            cost = measure(command, emptied(self.run), PYTHONPATH=str(ROOT / "src"), **ONE_THREAD)
            own_clock = self.run / "seconds.txt"
            return replace(cost, cpu=float(own_clock.read_text())) if own_clock.exists() else cost

        return Result(
            name, list(map(megabytes, inputs)), [self.repeated(lambda path=path: once(path)) for path in inputs]
        )

    def jobs_in_this_process(self):
        """The CPU seconds of the last run's jobs up to `verify`, with their libraries already loaded."""
        with chdir(self.run), redirect_stdout(None):
            project, started = latest_run(Path("results")), time.process_time()
            for stage in takewhile(lambda stage: stage.name != "report", STAGES.values()):
                for job in stored_ledgers(project.paths):
                    if job.stage == stage.name != "load_tokenizer":
                        Runner(project).run(job)
            return time.process_time() - started

    def stage_shares(self):
        stages = report_of(self.run)["stages"]
        print_table(["Stage", "Jobs", "CPU s"], [[name, it["jobs"], it["cpu_seconds"]] for name, it in stages.items()])


def compare(title, ours, *peers):
    print(f"### {title}\n")
    rows = []
    for result in (ours, *peers):
        size, cost = result.sizes[1], result.costs[1]
        rates = [f"{size / cost.cpu:.2f}", f"{result.marginal:.2f}", f"{ours.marginal / result.marginal:.2f}"]
        usage = [f"{cost.cpu:.1f}", f"{cost.wall:.1f}", f"{cost.peak_mb:.0f}", f"{cost.disk_mb:.0f}"]
        rows.append([result.tool, f"{result.sizes[0]:.1f}, {size:.1f}", *usage, *rates])
    print_table(
        ["Tool", "MB", "CPU s", "Wall s", "Peak MB", "Disk MB", "Total MB/s", "Marginal MB/s", "Ours ÷ it"], rows
    )


def web(bench, corpus):
    ours = bench.ours([corpus.web(2), corpus.web()])
    bench.stage_shares()
    plain = bench.peer("plain", [corpus.web(0.5), corpus.web(2)])
    compare("Web JSONL", ours, plain, bench.peer("datatrove", [corpus.web(2), corpus.web(8)]))


def wikipedia(bench, corpus):
    ours = bench.ours([corpus.wikipedia(5), corpus.wikipedia()], format="wikipedia")
    bench.stage_shares()
    compare("Wikipedia bzip2", ours, bench.peer("wikiextractor", [corpus.wikipedia(1), corpus.wikipedia(5)]))


def chinese(bench, corpus):
    """There is so little of this text that a whole run's start-up varies by more than the work on it takes."""
    inputs = [corpus.chinese(0.5), corpus.chinese()]
    whole, alone = [], []
    for path in inputs:
        whole += bench.ours([path], language="zh", shards={"count": 1, "valid": 0, "test": 0}).costs
        alone.append(replace(whole[-1], cpu=min(bench.jobs_in_this_process() for _ in range(5))))
    sizes = list(map(megabytes, inputs))
    ours = Result("corpusmill's jobs in one process", sizes, alone), Result("corpusmill", sizes, whole)
    compare("Chinese books", *ours, bench.peer("datatrove", inputs, language="zh"))


def floors(bench, corpus):
    """The bare libraries on the web corpus."""
    texts = list(read_jsonl(corpus.web()))
    batches = pa.table({"text": texts}).to_batches(1300)
    path, data = emptied(bench.run) / "floor.texts", corpus.web().read_bytes()

    def write():
        with closing(BlockWriter(path)) as writer:
            for batch in batches:
                writer.write(batch)

    def read():
        with CheckedFile(path) as file:
            return sum(map(len, map(BlockReader(file, batches[0].schema).read, range(len(batches)))))

    works = {
        "Writing blocks": write,
        "Reading them": read,
        "Parsing JSON": lambda: sum(map(len, map(orjson.loads, data.splitlines()))),
        "SHA-256": lambda: hashlib.sha256(data),
    }
    seconds = {
        name: min(timeit.repeat(work, timer=time.process_time, number=1, repeat=3)) for name, work in works.items()
    }
    print_table(["Work", "MB/s"], [[name, f"{len(data) / MB / took:.0f}"] for name, took in seconds.items()])


def bpe(bench, corpus):
    inputs = [corpus.web(2), corpus.web()]
    peers = bench.peer("tokenizers", [corpus.web(2), corpus.web(8)]), bench.peer("gigatoken", inputs)
    compare("The tokenize job, BPE", bench.tokenize_job(inputs, GPT2), *peers)


def wordpiece(bench, corpus):
    peer = bench.peer("tokenizers", [corpus.web(2), corpus.web(8)], BERT)
    compare("The tokenize job, WordPiece", bench.tokenize_job([corpus.web(2), corpus.web(50)], BERT), peer)


def fixed(bench, _corpus):
    """A nearly empty job of each per-part and per-shard rule, against importing NumPy and PyArrow."""
    shutil.copytree(ROOT / "example", emptied(bench.run) / "example")
    imports = [sys.executable, "-c", "import numpy, pyarrow"]
    floor = median([measure(imports, bench.run, **ONE_THREAD) for _ in range(5 * bench.repeats)]).cpu
    rows = [["import numpy, pyarrow", f"{floor:.2f}", "1"]]
    setups = {GPT2: ("megatron", "jsonl", "text", "nanotron"), BERT: ("bert", "electra")}
    seen = set()
    for tokenizer, outputs in setups.items():
        shutil.rmtree(bench.run / "results", ignore_errors=True)
        config = config_for("example/web", tokenizer={"load": tokenizer}, shards={"count": 1, "valid": 0, "test": 0})
        config["sources"]["wiki"] = {"format": "wikipedia", "paths": ["example/wiki"], "language": "en"}
        run_workflow(config | {"outputs": {name: {} for name in outputs}}, bench.run)
        for job in stored_ledgers(paths_in(bench.run / "results")):
            name = f"{job.stage} (Wikipedia)" if job[0] == "extract" and "wiki" in job.names else job.stage
            if name not in seen and {"part", "shard"} & set(STAGES[job.stage].each.wildcards):
                seen.add(name)
                cpu = bench.repeated(lambda job=job: measure_job(bench.run, job)).cpu
                rows.append([name, f"{cpu:.2f}", f"{cpu / floor:.1f}"])
    print("### Fixed costs\n")
    print_table(["Job", "CPU s", "Times the imports"], rows)


def speed_up(one, two):
    return [f"{one.wall:.1f}", f"{two.wall:.1f}", f"{one.wall / two.wall:.2f}", f"{one.cpu:.1f}", f"{two.cpu:.1f}"]


def cores(bench, corpus):
    configs = {
        "JSONL": config_for(corpus.large(1000)),
        "One multistream dump": config_for(corpus.multistream(1000), format="wikipedia", dedup={"method": "none"}),
    }
    # Two cores that share hardware cannot reach 2, so two copies of one plain job set the ceiling.
    unpack = f"bzip2 -t {shlex.quote(str(corpus.wikipedia()))}"
    one, two = (
        bench.repeated(lambda joint=joint: measure(["sh", "-c", f"{unpack}{joint} {unpack}; wait"], emptied(bench.run)))
        for joint in ";&"
    )
    rows = [["Control: two `bzip2 -t`", *speed_up(one, two)]]
    for name, config in configs.items():
        one, two = (
            bench.repeated(lambda config=config, count=count: run_workflow(config, emptied(bench.run), cores=count))
            for count in (1, 2)
        )
        bench.stage_shares()
        rows.append([name, *speed_up(one, two)])
    print("### 1 GB on one and two cores\n")
    print_table(["Input", "Wall s, 1 core", "Wall s, 2 cores", "Speed-up", "CPU s, 1 core", "CPU s, 2 cores"], rows)


def main():
    parts = {part.__name__: part for part in (web, wikipedia, chinese, bpe, wordpiece, floors, fixed, cores)}
    parser = options(__doc__)
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--web", type=Path, help="your own English JSONL, with a `text` field, in place of ours")
    arguments = parser.parse_args()
    corpus = Corpus(arguments.data, arguments.folder / (arguments.web.stem if arguments.web else "inputs"))
    if arguments.web:
        corpus.file("web.jsonl", lambda path: path.symlink_to(arguments.web.resolve()))
    bench = Bench(arguments.folder.resolve(), arguments.repeats)
    for name in arguments.only:
        parts[name](bench, corpus)


if __name__ == "__main__":
    main()
