"""Wikipedia extraction beside WikiExtractor: sentences kept whole, leftover markup, speed from bzip2, and memory."""

import argparse
import bz2
import importlib.util
import random
import re
import statistics
import sys
import tempfile
from collections import Counter, defaultdict
from contextlib import redirect_stdout
from pathlib import Path

import orjson
from measure import MB, emptied, measure, options, print_table, run_workflow

from corpusmill.config import Config
from corpusmill.corpus.parts import read_part
from corpusmill.engine.ledger import Ledger
from corpusmill.engine.runner import Runner
from corpusmill.pipeline import open_project, paths_in
from corpusmill.reading.planned import parts_of

#: Recall and precision to reach.
TARGETS = {"en": 0.985, "de": 0.985, "fr": 0.95}
LEFTOVER = re.compile(r"\{\{|\}\}|\[\[|\]\]|\{\||\|\}|''|</?[a-zA-Z][^<>]*>|&#?\w+;|__[A-Z]+__|\([\s,;:]*\)|\[\s*\]")
#: TeX is kept on purpose, and has doubled braces of its own.
TEX = re.compile(r"\$[^$]*\\[^$]*\$")


def extracted(dump, folder, **settings):
    """Runs the jobs up to `extract` in this process. Returns the project."""
    source = {"format": "wikipedia", "paths": [str(dump)]}
    runner = Runner(
        open_project(Config.model_validate({"output_dir": str(folder), "sources": {"s": source}} | settings))
    )
    with redirect_stdout(None):
        for job in runner.project.jobs("extract"):
            runner.make(job.id)
    return runner.project


def our_pages(dump):
    with tempfile.TemporaryDirectory() as folder:
        project = extracted(dump, folder)
        for part in parts_of(project, "s"):
            for batch in read_part(project.paths.file("extract", source="s", part=part)):
                yield from (row for row in batch.to_pylist() if not row["dropped"])


def our_texts(dump):
    return (page["text"] for page in our_pages(dump))


def their_command(dump):
    return [sys.executable, "-m", "wikiextractor.WikiExtractor", "-q", "--json", "--processes", 1, "-o", "out", dump]


def their_texts(dump, folder):
    measure(their_command(dump), emptied(folder))
    for path in sorted(folder.glob("out/*/wiki_*")):
        yield from (orjson.loads(line)["text"] for line in path.read_bytes().splitlines())


def load_scorer(data):
    spec = importlib.util.spec_from_file_location("wiki_score", data.parent / "tools" / "wiki_score.py")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def print_scores(data, extractors):
    score, rows = load_scorer(data).score, []
    for language, target in TARGETS.items():
        row = [language]
        for extract in extractors.values():
            totals = Counter()
            for dump in sorted((data / "wiki" / "rendered").glob(f"{language}wiki-*.xml")):
                missing, rendered, wrong, got = score(dump.with_suffix(".rendered.json"), "\n".join(extract(dump)))
                totals.update(missing=len(missing), rendered=rendered, wrong=len(wrong), got=got)
            row += [f"{1 - totals['missing'] / totals['rendered']:.3f}", f"{1 - totals['wrong'] / totals['got']:.3f}"]
        rows.append([*row, target])
    print_table(["Wiki", *(f"{name} {it}" for name in extractors for it in ("recall", "precision")), "Target"], rows)


def print_whole_wiki(data):
    """No template rule was written for this wiki."""
    folder = data / "wiki" / "whole"
    texts = {int(orjson.loads(it["meta"])["id"]): it["text"] for it in our_pages(folder / "ltgwiki-2017.xml.gz")}
    missing, rendered, wrong, got = load_scorer(data).score_wiki(folder / "ltgwiki-2017.rendered.jsonl.gz", texts)
    row = ["Latgalian", f"{rendered:,}", f"{1 - len(missing) / rendered:.3f}", f"{1 - len(wrong) / got:.3f}"]
    print_table(["Whole wiki", "Sentences", "Recall", "Precision"], [row])


def print_leftovers(dump, extractors):
    rows = []
    for name, extract in extractors.items():
        lines = [line for text in extract(dump) for line in text.split("\n") if line]
        flawed = sum(bool(LEFTOVER.search(TEX.sub("TeX", line))) for line in lines)
        rows.append([name, f"{len(lines):,}", flawed, f"{2000 * flawed / len(lines):.2f}"])
    print_table(["Extractor", "Paragraphs and list items", "With leftovers", "In 2,000 (target: under 1)"], rows)


def commands(dump):
    return {
        "WikiExtractor": their_command(dump),
        "corpusmill": [sys.executable, Path(__file__).resolve(), "--extract", dump],
        "bzip2 alone": [sys.executable, "-c", "import bz2, sys; bz2.open(sys.argv[1]).read()", dump],
    }


def print_speed(dump, folder):
    """Whole processes, taking turns so that a busy machine slows all alike.

    Start-up is paid once for a part of 256 MB, but weighs on a small dump. The marginal figures leave it out by
    subtracting the time for the dump's first half, which also has all that `plan` samples.
    """
    xml = bz2.decompress(dump.read_bytes())
    first_pages = xml[: xml.index(b"</page>", len(xml) // 2)] + b"</page>\n</mediawiki>\n"
    small = folder.with_name("first-pages.xml.bz2")
    small.write_bytes(bz2.compress(first_pages))
    rounds = defaultdict(list)
    for _ in range(9):
        for path in (dump, small):
            for name, command in commands(path).items():
                rounds[name, path].append(measure(command, emptied(folder)).cpu)
    total = {name: statistics.median(rounds[name, dump]) for name in commands(dump)}
    marginal = {name: cpu - statistics.median(rounds[name, small]) for name, cpu in total.items()}
    rows = [
        [
            name,
            f"{total[name]:.2f}",
            f"{total['WikiExtractor'] / total[name]:.1f}",
            f"{(len(xml) - len(first_pages)) / MB / marginal[name]:.1f}",
            f"{marginal['WikiExtractor'] / marginal[name]:.1f}",
        ]
        for name in total
    ]
    print_table(["Extractor", "CPU seconds", "Speed-up", "Marginal MB of XML a second", "Marginal speed-up"], rows)


def write_wiki_of_templates(path, count):
    """So many templates of 500 bytes, and a tenth as many articles that each call ten of them."""
    rng = random.Random(0)

    def page(title, namespace, text):
        return f"<page><title>{title}</title><ns>{namespace}</ns><revision><text>{text}</text></revision></page>\n"

    with path.open("w") as file:
        file.write('<mediawiki xml:lang="lv">\n')
        for number in range(count):
            cases = "".join(f"|{case}={rng.getrandbits(128):x}" for case in range(13))
            file.write(page(f"Template:T{number}", 10, "{{#switch:{{{1}}}" + cases + "}}"))
            if number % 10 == 0:
                calls = " ".join(f"{{{{T{rng.randrange(count)}|{case}}}}}" for case in range(10))
                file.write(page(f"A{number}", 0, f"It has {calls}."))
        file.write("</mediawiki>\n")


def print_memory(folder):
    rows = []
    for count in (100_000, 1_000_000):
        write_wiki_of_templates(dump := emptied(folder) / "wiki.xml", count)
        config = {"sources": {"s": {"format": "wikipedia", "paths": [str(dump)]}}, "part_mb": 40 * count / 100_000}
        run_workflow(config, folder, "extracted")
        for stage in ("find_templates", "templates", "extract"):
            jobs = [Ledger.read(file).usage for file in (paths_in(folder / "results").ledgers / stage).rglob("*.json")]
            peaks = (max(getattr(job, name) for job in jobs) for name in ("peak_mb", "requested_mb"))
            rows.append([f"{count:,}", stage, f"{sum(job.cpu_seconds for job in jobs):.1f}", *peaks])
    emptied(folder)
    print_table(["Templates", "Stage", "CPU s", "Peak MB", "Requested MB"], rows)


def main():
    parser = options(__doc__)
    parser.add_argument("--dump", type=Path, help="a bzip2 dump; by default enwiki-2022 under --data")
    parser.add_argument("--memory", action="store_true", help="also with a million templates, which takes minutes")
    parser.add_argument("--extract", type=Path, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.extract:
        extracted(arguments.extract, "out")
        return
    data, folder = arguments.data.resolve(), arguments.folder.resolve() / "wikipedia"
    dump = (arguments.dump or data / "wiki" / "dumps" / "enwiki-2022.xml.bz2").resolve()
    extractors = {"corpusmill": our_texts, "WikiExtractor": lambda path: their_texts(path, folder)}
    print_scores(data, extractors)
    print_whole_wiki(data)
    print_leftovers(dump, extractors)
    print_speed(dump, folder)
    if arguments.memory:
        print_memory(folder)


if __name__ == "__main__":
    main()
