"""How close `corpusmill estimate` comes to the run that it predicts. The targets: tokens 10%, disk 25%."""

import sys

import orjson
from corpus import Corpus
from measure import GPT2, MB, config_for, emptied, measure, options, print_table, report_of, run_workflow

TARGETS = {"tokens": 0.10, "disk": 0.25}


def cases(corpus):
    dumps = config_for(corpus.data / "wiki/dumps/enwiki-*.bz2", format="wikipedia")["sources"]["corpus"]
    books = config_for(corpus.data / "books/en", format="gutenberg")["sources"]["corpus"]
    web = config_for(corpus.web())["sources"]["corpus"]
    return {
        "wikipedia": {"sources": {"wiki": dumps}, "tokenizer": {"load": GPT2}},
        "web": {"sources": {"web": web}, "tokenizer": {"load": GPT2}},
        "books": {"sources": {"books": books}, "tokenizer": {"load": GPT2}},
        "trained": {"sources": {"wiki": dumps, "web": web}, "tokenizer": {"train": "bpe", "vocab_size": 32000}},
    }


def compare(config, folder):
    """Predicted and real figures, and the CPU seconds that the prediction took."""
    cost, report = run_workflow(config, folder), report_of(folder)
    command = [sys.executable, "-m", "corpusmill", "estimate", "--configfile", "config.json", "--json"]
    estimating = measure(command, folder)
    found = orjson.loads((folder / "console.txt").read_text().splitlines()[-1])
    splits, stages = report["splits"].values(), report["stages"].values()
    return estimating.cpu, {
        "tokens": (found["tokens"], sum(split["tokens"] for split in splits)),
        "disk": (found["disk_bytes"], cost.disk_mb * MB),
        "documents": (found["documents"], sum(split["documents"] for split in splits)),
        "memory": (found["memory_mb"], max(stage["requested_mb"] for stage in stages)),
        "CPU": (found["core_hours"] * 3600, cost.cpu),
    }


def main():
    parser = options(__doc__)
    parser.add_argument("cases", nargs="*", help="wikipedia, web, books or trained; by default all")
    arguments = parser.parse_args()
    configs, rows, missed = cases(Corpus(arguments.data, arguments.folder / "inputs")), [], []
    for name in arguments.cases or configs:
        seconds, figures = compare(configs[name], emptied(arguments.folder / "estimate" / name))
        errors = {figure: predicted / real - 1 for figure, (predicted, real) in figures.items()}
        rows.append(
            [name, f"{figures['tokens'][1]:,}", *(f"{error:+.1%}" for error in errors.values()), f"{seconds:.0f}"]
        )
        missed += [f"{figure} of {name}" for figure, target in TARGETS.items() if abs(errors[figure]) > target]
    print_table(["corpus", "real tokens", *errors, "CPU seconds to estimate"], rows)
    if missed:
        sys.exit(f"Missed: {', '.join(missed)}")


if __name__ == "__main__":
    main()
