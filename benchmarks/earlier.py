"""This tree beside an earlier commit. Both run at once, on a core each, so that the machine's drift hits them alike."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import yaml
from measure import BERT, ROOT, config_for, emptied, print_table, ratio
from runs import SIZES
from stages import T5, XLMR, encoding


@cache
def _earlier_tree(bench):
    tree = emptied(bench.folder / "earlier")
    archive = subprocess.run(["git", "archive", bench.against], cwd=ROOT, capture_output=True, check=True)
    subprocess.run(["tar", "-x"], input=archive.stdout, cwd=tree, check=True)
    subprocess.run([sys.executable, "-m", "compileall", "-q", tree / "src", ROOT / "src"], check=True)
    return tree


def _both(bench, config):
    """Our run and the earlier commit's, from the round in which they were cheapest together."""
    homes = {"run": ROOT, "earlier_run": _earlier_tree(bench)}

    def run(name):
        return bench.run(config, name=name, cores=1, home=homes[name])

    with ThreadPoolExecutor(2) as pool:
        rounds = [list(pool.map(run, homes)) for _ in range(bench.repeats)]
    return min(rounds, key=lambda runs: sum(run.cpu for run in runs))


def _print_comparison(cases, seconds=lambda run: run.cpu):
    times = {case: list(map(seconds, runs)) for case, runs in cases.items()}
    print_table(["Case", "CPU s", "Earlier", "Ratio"], [[case, *both, ratio(*both)] for case, both in times.items()])
    peaks = (
        [case, stage, peak, earlier.peaks[stage]]
        for case, (ours, earlier) in cases.items()
        for stage, peak in ours.peaks.items()
        if stage in earlier.peaks
    )
    print_table(["Case", "Stage with a higher peak", "MB", "Earlier"], [row for row in peaks if row[2] > row[3]])


def earlier_runs(bench):
    """The CPU time of whole runs."""
    corpus, tree = bench.corpus, _earlier_tree(bench)
    example = yaml.safe_load((tree / "config" / "config.yaml").read_text())
    for source in example["sources"].values():
        source["paths"] = [str(tree / path) for path in source["paths"]]
    for_bert = {"tokenizer": {"load": BERT}, "shards": {"count": 2}, "outputs": {"bert": {}}}
    configs = {
        "The example": lambda: example,
        "Wikipedia": lambda: config_for(corpus.wikipedia(), format="wikipedia"),
        "BERT": lambda: config_for(corpus.web(50), **for_bert),
        "Near dedup": lambda: config_for(corpus.web(), dedup={"method": "near"}),
        "A document of 50 MB": lambda: config_for(corpus.web(50), corpus.one_document(50), memory_mb=500),
    }
    _print_comparison({case: _both(bench, config()) for case, config in bench.some(configs)})


def earlier_web(bench):
    """Web JSONL to Megatron at two sizes, and the rate between them."""
    cases = {f"{size} MB": _both(bench, config_for(bench.corpus.large(size))) for size in SIZES}
    _print_comparison(cases)
    ours, earlier = (large.cpu - small.cpu for small, large in zip(*cases.values(), strict=True))
    print_table(["Further CPU s", "Earlier", "Times its rate"], [[ours, earlier, ratio(earlier, ours)]])


def earlier_unigrams(bench):
    """The job `tokenize` with T5's and XLM-R's tokenizers."""
    texts = {"English": bench.corpus.web(), "Chinese": bench.corpus.chinese()}
    configs = {f"{name}, {language}": encoding(path, name) for name in (T5, XLMR) for language, path in texts.items()}
    cases = {case: _both(bench, config) for case, config in bench.some(configs)}
    _print_comparison(cases, lambda run: run.seconds("tokenize"))


PARTS = [earlier_runs, earlier_web, earlier_unigrams]
