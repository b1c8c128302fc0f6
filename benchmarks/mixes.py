"""The marginal CPU of a second mix of a tenth of a pool. The target: 15% of the first run's."""

import sys

import orjson
from corpus import Corpus
from measure import config_for, emptied, options, print_table, run_workflow

SIZES = (40, 1000)
TARGET = 0.15


def run(config, folder, name):
    cost = run_workflow(config | {"corpus_dir": "pool", "output_dir": name}, folder)
    return cost.cpu, orjson.loads((folder / name / "report.json").read_bytes())


def one_round(file, folder):
    """CPU seconds by run, and how far the budget was missed."""
    whole, thinned = config_for(file), config_for(file)
    thinned["sources"]["corpus"]["epochs"] = 0.1
    first, report = run(whole, emptied(folder), "first")
    budget = report["splits"]["train"]["tokens"] // 10
    by_tokens, report = run(whole | {"mix": {"budget_tokens": budget}}, folder, "tokens")
    by_epochs, _ = run(thinned, folder, "epochs")
    error = report["splits"]["train"]["tokens"] / budget - 1
    return {"The first run": first, "`budget_tokens`": by_tokens, "`epochs: 0.1`": by_epochs}, error


def main():
    parser = options(__doc__)
    parser.add_argument("--repeats", type=int, default=5)
    arguments = parser.parse_args()
    corpus, best = Corpus(arguments.data, arguments.folder / "inputs"), []
    for size in SIZES:
        rounds = [one_round(corpus.large(size), arguments.folder / "mixes") for _ in range(arguments.repeats)]
        best.append({name: min(seconds[name] for seconds, _ in rounds) for name in rounds[0][0]})
        print(f"At {size:,} MB, the tokens are {rounds[0][1]:+.3%} off the budget.")

    marginal = {name: best[1][name] - best[0][name] for name in best[0]}
    first, *seconds = marginal.values()
    rows = [
        [name, f"{best[0][name]:.1f}", f"{best[1][name]:.1f}", f"{extra:.1f}", f"{extra / first:.1%}"]
        for name, extra in marginal.items()
    ]
    print_table(["Run", *(f"CPU s for {size:,} MB" for size in SIZES), "Marginal CPU s", "Of the first"], rows)
    if max(seconds) > TARGET * first:
        sys.exit(f"Missed: a second mix takes {max(seconds) / first:.1%} of the first run's marginal CPU")


if __name__ == "__main__":
    main()
