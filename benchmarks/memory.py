"""Every stage's peak memory against its request, with `memory_mb: 500`, at a small and a large size.

Exits with 1 if a job passes its request, or if a stage without a fixed buffer grows by more than a quarter and 25 MB.
"""

import sys
from itertools import chain

from corpus import Corpus, read_jsonl, write_jsonl
from measure import config_for, emptied, options, print_table, report_of, run_workflow

from corpusmill.engine.records import stored_ledgers
from corpusmill.pipeline import paths_in

MEMORY_MB = 500
MOST_GROWTH = 1.25
#: Room for one chunk of an index, which the small corpus does not fill.
FREE_GROWTH_MB = 25
#: They fill a buffer of a fixed size before they spill it, or in `tokenize` a cache of words before they drop it.
BUFFERED = {"common_lines", "dedup", "scatter", "regroup", "tokenize"}
TRAINED = {"train": "bpe", "vocab_size": 32000, "sample_mb": 20}


def cases(corpus, small, large):
    sizes = (small, large)
    return {
        "plain": lambda: [config_for(corpus.large(size), tokenizer=TRAINED) for size in sizes],
        "one-50-mb-document": lambda: [config_for(corpus.large(size), corpus.one_document(50)) for size in sizes],
        # The file's form matters only up to `extract`, and the shard count only from `layout` on.
        "one-gz-to-one-shard": lambda: [
            config_for(corpus.large(size, ".jsonl.gz"), shards={"count": 1}) for size in sizes
        ],
        "short-documents": lambda: [
            config_for(corpus.short(millions), language=None, clean={"min_chars": 1}) for millions in (1, 10)
        ],
        "lines-and-scores": lambda: [with_lines_and_scores(corpus, millions) for millions in (1, 10)],
        "one-190-mb-document": lambda: [with_a_huge_record(corpus, size) for size in sizes],
        "one-190-mb-document-dropped": lambda: [with_a_huge_record(corpus, size, max_chars=100_000) for size in sizes],
        "budget-and-takedown": lambda: [with_a_mix(corpus, millions) for millions in (1, 10)],
    }


def with_a_huge_record(corpus, size, **clean):
    """It follows 100,000 tiny documents in one file. Parsing it takes more than `MEMORY_MB`."""
    texts = chain(map("Document {}".format, range(100_000)), read_jsonl(corpus.one_document(190)))
    file = corpus.file("tiny-and-huge.jsonl", lambda path: write_jsonl(path, texts))
    clean |= {"min_chars": 1, "max_line_documents": 1_000_000, "max_filtered": 1}
    return config_for(corpus.large(size), file, language=None, clean=clean, tokenizer=TRAINED, memory_mb=2000)


def with_a_mix(corpus, millions):
    """Short documents through a pool, a budget of nearly two epochs, a takedown and the outputs that follow a mix."""
    file = corpus.short(millions)
    urls = "".join(f"https://example.org/{number}\n" for number in range(100_000))
    listed = corpus.file("takedown.txt", lambda path: path.write_text(urls))
    config = config_for(file, language=None, clean={"min_chars": 1}, corpus_dir="pool", remove=str(listed))
    config["sources"]["corpus"]["valid_documents"] = 10_000
    outputs = {"megatron": {"by_source": True}, "parquet": {}, "packed": {}}
    return config | {"mix": {"budget_tokens": f"{30 * millions}M"}, "outputs": outputs}


def with_lines_and_scores(corpus, millions):
    scores = {"scores": {"length": {"function": "peers:lengths"}}, "keep": {"length": {"top": 0.5}}}
    clean = {"min_chars": 1, "max_line_documents": 10, "max_filtered": 1} | scores
    return config_for(corpus.with_menus(millions), language=None, clean=clean, outputs={"jsonl": {}})


def run(config, folder):
    """The cost, each stage's peak, and the jobs that passed their request."""
    config = {"memory_mb": MEMORY_MB} | config
    cost = run_workflow(config, emptied(folder))
    paths = paths_in(folder / "results")
    usages = {str(job): ledger.usage for job, ledger in stored_ledgers(paths).items()}
    over = [
        f"{job} took {it.peak_mb} MB of {it.requested_mb}"
        for job, it in usages.items()
        if it.peak_mb > min(it.requested_mb, config["memory_mb"])
    ]
    return cost, report_of(folder)["stages"], over


def main():
    parser = options(__doc__)
    parser.add_argument("--only", nargs="+", choices=cases(None, 0, 0), default=list(cases(None, 0, 0)))
    parser.add_argument("--mb", nargs=2, type=int, default=[500, 5000])
    arguments = parser.parse_args()
    chosen = cases(Corpus(arguments.data, arguments.folder / "inputs"), *arguments.mb)
    faults = []
    for name in arguments.only:
        (cost, before, over), (larger_cost, after, more) = (
            run(it, arguments.folder / "memory") for it in chosen[name]()
        )
        faults += [f"{name}: {fault}" for fault in over + more]
        rows = []
        for stage in filter(before.__contains__, after):
            growth = after[stage]["peak_mb"] / before[stage]["peak_mb"]
            peaks = [before[stage]["peak_mb"], after[stage]["peak_mb"], after[stage]["requested_mb"]]
            rows.append(
                [stage, *peaks, f"{growth:.2f}", after[stage]["cpu_seconds"], after[stage]["written_bytes"] // 10**6]
            )
            grown_mb = after[stage]["peak_mb"] - before[stage]["peak_mb"]
            if growth > MOST_GROWTH and grown_mb > FREE_GROWTH_MB and stage not in BUFFERED:
                faults.append(f"{name}: {stage} grew {growth:.2f} times")
        print(f"### {name}\n\nSmall: {cost}\n\nLarge: {larger_cost}\n")
        print_table(["Stage", "Peak MB, small", "Peak MB, large", "Requested", "Growth", "CPU s", "MB written"], rows)
    sys.exit("\n".join(faults) or None)


if __name__ == "__main__":
    main()
