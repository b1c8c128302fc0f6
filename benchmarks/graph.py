"""Many shards: how even 1,536 of them are with articles and books mixed, and what a graph of 10,000 jobs costs."""

from corpus import Corpus
from measure import config_for, emptied, options, run_workflow

from corpusmill.base.paths import JobId, Paths
from corpusmill.jobs.ledger import Ledger
from corpusmill.shuffle.facts import LayoutFacts


def main():
    arguments = options(__doc__).parse_args()
    corpus = Corpus(arguments.data, arguments.folder / "inputs")
    folder = emptied(arguments.folder / "graph")
    layout = Paths(folder / "results").ledger(JobId("layout"))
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


if __name__ == "__main__":
    main()
