"""Large graphs: how even 1,536 shards are, and what 10,000 jobs, 300 sources and 300,000 files cost."""

from corpus import Corpus
from measure import config_for, emptied, options, print_table, run_workflow

from corpusmill.corpus.mix import LayoutFacts
from corpusmill.engine.ledger import Ledger
from corpusmill.engine.paths import JobId
from corpusmill.engine.records import stored_ledgers
from corpusmill.pipeline import paths_in


def many_shards(arguments):
    corpus = Corpus(arguments.data, arguments.folder / "inputs")
    folder = emptied(arguments.folder / "graph")
    layout = paths_in(folder / "results").ledger(JobId("layout"))
    config = config_for(corpus.large(5000), corpus.long_books(1000), clean={"preset": "none"})
    for count in (1536, 4950):
        config["shards"] = {"count": count}
        run_workflow(config, folder, "layout")
        ledger = Ledger.read(layout)
        facts = ledger.facts(LayoutFacts)
        print(f"{count} shards: {facts.splits['train']}, largest document {facts.largest:,} bytes")
        print(f"  layout: {ledger.usage}", *ledger.warnings, sep="\n  ")
    cost = run_workflow(config, folder, "--dry-run", "--quiet", "rules")
    jobs = [line.split()[1] for line in (folder / "console.txt").read_text().splitlines() if line.startswith("total")]
    print(f"A dry run of {jobs[-1]} jobs: {cost}")


def head_cost(source, folder, sources=1):
    """Of a first run and of one with nothing to do: the tree's CPU seconds without those of the jobs."""
    config = {"sources": {f"s{number}": source for number in range(sources)}, "clean": {"preset": "none"}}
    config |= {"shards": {"count": 1}, "outputs": {"jsonl": {}}}
    first, again = run_workflow(config, emptied(folder)), run_workflow(config, folder)
    usages = [ledger.usage for ledger in stored_ledgers(paths_in(folder / "results")).values()]
    head = first.cpu - sum(usage.cpu_seconds for usage in usages)
    fullest = max(usage.peak_mb / usage.requested_mb for usage in usages)
    return f"{head:.0f}", f"{again.cpu:.1f}", f"{again.peak_mb:.0f}", f"{fullest:.0%}"


def many_inputs(arguments):
    folder, rows = arguments.folder / "graph", []
    for files in (1, 30_000, 300_000):
        inputs = emptied(arguments.folder / "inputs" / "files")
        for number in range(files):
            (inputs / f"{number}.txt").write_text(f"Doc {number}")
        source = {"format": "text", "paths": [str(inputs.resolve())]}
        for sources in (30, 100, 300) if files == 1 else (1,):
            rows.append((sources, sources * files, *head_cost(source, folder, sources)))
    print_table(["Sources", "Files", "CPU s", "CPU s, nothing to do", "Peak MB", "Fullest request"], rows)


def main():
    parser = options(__doc__)
    parser.add_argument("case", choices=["shards", "inputs"])
    arguments = parser.parse_args()
    (many_shards if arguments.case == "shards" else many_inputs)(arguments)


if __name__ == "__main__":
    main()
