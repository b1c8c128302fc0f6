"""CPU time and memory of split, plan and extract by kind of input. Fails if a job outgrows its request or 500 MB."""

import csv
import os
import subprocess
import sys
from itertools import cycle, islice

import pyarrow as pa
import pyarrow.parquet as pq
from corpus import read_jsonl, up_to, write_jsonl
from measure import MB, emptied, options, print_table

from corpusmill.config import Config
from corpusmill.pipeline import open_project
from corpusmill.workflow.script import job_variables, launch_command

MEMORY_MB = 500


def write_csv(path, texts):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([text] for source in (["text"], texts) for text in source)


def write_parquet(path, texts):
    pq.write_table(pa.table({"text": list(texts)}), path, use_dictionary=False)


def write_files(path, texts):
    path.mkdir()
    for number, text in enumerate(texts):
        (path / f"{number}.txt").write_bytes(text.encode())


def write_text(path, texts):
    path.write_bytes("".join(texts).encode())


def cases(web, scale):
    """Repeating the texts flatters nothing here: the readers have no cache, and the compressors' windows are small."""

    def pages():
        return up_to(cycle(web), 500 * scale)

    def short(count):
        return (f"{text[:60]} {number}" for number, text in enumerate(islice(cycle(web), int(count * scale))))

    def huge():
        # One emoji makes Python store every character in four bytes.
        return ["😀" + "\n".join(up_to(cycle(web), 50))]

    return {
        "web.jsonl": ("jsonl", write_jsonl, pages),
        "web.jsonl.gz": ("jsonl", write_jsonl, pages),
        "web.csv": ("csv", write_csv, pages),
        "web.parquet": ("parquet", write_parquet, pages),
        "short.jsonl": ("jsonl", write_jsonl, lambda: short(10_000_000)),
        "tiny-files": ("text", write_files, lambda: short(100_000)),
        "50mb.jsonl": ("jsonl", write_jsonl, huge),
        "50mb.csv": ("csv", write_csv, huge),
        "50mb.parquet": ("parquet", write_parquet, huge),
        "50mb.txt": ("text", write_text, huge),
    }


def run_jobs(jobs):
    """The jobs' CPU seconds, their highest peak, and whether each stayed within its request."""
    usages, fits = [], True
    for job in jobs:
        request = min(MEMORY_MB, job.stage.cost.memory_mb(job))
        command = [*launch_command(job.project.frozen_path), f"--job={job}"]
        subprocess.run(command, env=os.environ | job_variables(), check=True, stdout=subprocess.DEVNULL)
        usages.append(job.ledger.usage)
        fits &= usages[-1].peak_mb <= request
    return sum(usage.cpu_seconds for usage in usages), max((usage.peak_mb for usage in usages), default=0), fits


def main():
    parser = options(__doc__)
    parser.add_argument("--scale", type=float, default=1, help="of all inputs but the 50 MB documents")
    parser.add_argument("cases", nargs="*", help="by default, all")
    arguments = parser.parse_args()
    web = [text for path in sorted((arguments.data / "web" / "jsonl").iterdir()) for text in read_jsonl(path)]
    rows, outgrown = [], []
    for name, (format, write, texts) in cases(web, arguments.scale).items():
        if arguments.cases and name not in arguments.cases:
            continue
        folder = emptied(arguments.folder.resolve() / "readers")
        write(folder / name, texts())
        config = {"output_dir": str(folder / "out"), "sources": {"s": {"format": format, "paths": str(folder / name)}}}
        project = open_project(Config.model_validate(config))
        project.freeze()

        plan = project.job("plan", source="s")
        costs = [run_jobs(plan.needs()), run_jobs([plan])]
        parts = project.jobs("extract")
        costs.append(run_jobs(parts))
        read = [part.ledger.accounts["s"].read for part in parts]
        sizes = [f"{sum(tally.documents for tally in read):,}", round(sum(tally.bytes for tally in read) / MB)]
        rows.append([f"`{name}`", *sizes, *(f"{cpu:.1f} s, {peak} MB" if peak else "" for cpu, peak, _ in costs)])
        outgrown += [name] * (not all(fits for *_, fits in costs))
        emptied(folder)
    print_table(["Input", "Documents", "MB of text", "split", "plan", "extract"], rows)
    if outgrown:
        sys.exit(f"Over their request: {', '.join(outgrown)}")


if __name__ == "__main__":
    main()
