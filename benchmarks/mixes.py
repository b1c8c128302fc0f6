"""The marginal CPU of a second mix of a tenth of a pool. The target: 15% of the first run's."""

import os
import sys
from statistics import median

import orjson
from corpus import Corpus
from measure import config_for, emptied, options, print_table, run_workflow

SIZES = (40, 1000)
TARGET = 0.15


def run(config, folder, name):
    cost = run_workflow(config | {"corpus_dir": "pool", "output_dir": name}, folder)
    os.sync()
    return cost.cpu, orjson.loads((folder / name / "report.json").read_bytes())["splits"]["train"]["tokens"]


def one_round(files, folder):
    """By run, the CPU seconds at each size. The sizes take turns, since the machine's speed drifts."""
    folders = [emptied(folder / str(size)) for size in SIZES]
    configs = list(map(config_for, files))

    def at_each_size(name, configs):
        return zip(*map(run, configs, folders, [name] * len(SIZES)), strict=True)

    first, tokens = at_each_size("first", configs)
    budgets = [count // 10 for count in tokens]
    by_tokens, drawn = at_each_size(
        "tokens", [it | {"mix": {"budget_tokens": n}} for it, n in zip(configs, budgets, strict=True)]
    )
    for config in configs:
        config["sources"]["corpus"]["epochs"] = 0.1
    by_epochs, _ = at_each_size("epochs", configs)
    print(f"{first=} {by_tokens=} {by_epochs=}; {drawn[-1] / budgets[-1] - 1:+.3%} off the budget", flush=True)
    return {"The first run": first, "`budget_tokens`": by_tokens, "`epochs: 0.1`": by_epochs}


def main():
    parser = options(__doc__)
    parser.add_argument("--repeats", type=int, default=5)
    arguments = parser.parse_args()
    files = list(map(Corpus(arguments.data, arguments.folder / "inputs").large, SIZES))
    rounds = [one_round(files, arguments.folder / "mixes") for _ in range(arguments.repeats)]

    extras = {name: [large - small for small, large in (it[name] for it in rounds)] for name in rounds[0]}
    first, *seconds = map(median, extras.values())
    rows = [
        [
            name,
            *(f"{median(it[name][at] for it in rounds):.1f}" for at in range(len(SIZES))),
            f"{median(extra):.1f} ({min(extra):.1f} to {max(extra):.1f})",
            f"{median(extra) / first:.1%}",
        ]
        for name, extra in extras.items()
    ]
    print_table(["Run", *(f"CPU s for {size:,} MB" for size in SIZES), "Marginal CPU s", "Of the first"], rows)
    if max(seconds) > TARGET * first:
        sys.exit(f"Missed: a second mix takes {max(seconds) / first:.1%} of the first run's marginal CPU")


if __name__ == "__main__":
    main()
