"""The speed of whole runs."""

import yaml
from measure import ROOT, UNCLEANED, config_for, emptied, print_table, ratio, with_source

SIZES = (40, 1000)
_FURTHER_OUTPUTS = [{"packed": {}}, {"packed": {"packing": "best_fit"}}]
_FURTHER_OUTPUTS += [{name: {}} for name in ("nanotron", "llmc", "nanogpt", "mds", "litdata")]
_FURTHER_OUTPUTS += [{"megatron": {"merge": True}}]
_TOPICS = 25
#: Nearly all that a short document has.
_TOKENS_EACH = 16


def _compare(bench, title, config_of, inputs, peers, **settings):
    """`peers` has each one's two inputs, which are small for the slow ones."""
    small, large = bench.best(*map(config_of, inputs))
    ours = bench.rate(*inputs, large.cpu - small.cpu)
    rates = {name: bench.peer_rate(name, *paths, **settings) for name, paths in peers.items()}
    start_up = small.cpu - ratio(bench.corpus.megabytes(inputs[0]), ours)
    rows = [[ours, start_up, name, rate, ratio(ours, rate)] for name, rate in rates.items()]
    print_table([f"{title}, MB per CPU s", "Start-up, CPU s", "Compared with", "Its rate", "Factor"], rows)


def web(bench):
    """Web JSONL to Megatron."""
    corpus = bench.corpus
    peers = {"datatrove": (corpus.web(2), corpus.web(20)), "plain": (corpus.web(0.5), corpus.web(4))}
    _compare(bench, "Web JSONL", config_for, list(map(corpus.large, SIZES)), peers)


def wikipedia(bench):
    """A multistream dump to Megatron. Its pages repeat, so dedup is off."""

    def config_of(dump):
        return config_for(dump, format="wikipedia", dedup={"method": "none"})

    dump = bench.corpus.multistream
    _compare(bench, "Wikipedia", config_of, [dump(20), dump(500)], {"wikiextractor": (dump(1), dump(10))})


def chinese(bench):
    """Chinese JSONL to Megatron."""
    text = bench.corpus.spliced_chinese
    inputs, peers = [text(10), text(200)], {"datatrove": (text(1), text(10))}
    _compare(bench, "Chinese", lambda path: config_for(path, language="zh"), inputs, peers, language="zh")


def crawl(bench):
    """WARC to Megatron, with the recipe `fineweb_edu` but for its classifier, beside datatrove's FineWeb pipeline."""
    recipe, files = yaml.safe_load((ROOT / "config" / "fineweb_edu.yaml").read_text()), bench.corpus.crawl
    clean = {name: value for name, value in recipe["clean"].items() if name not in ("scores", "keep")}
    theirs, rows = bench.peer_rate("fineweb", files(10), files(1000 if bench.is_tiny else 200)), []
    for extractor, size in bench.some({"resiliparse": 1000, "trafilatura": 250}):
        inputs = [files(20), files(size)]
        configs = (config_for(it, format="warc", clean=clean, dedup=recipe["dedup"]) for it in inputs)
        small, large = bench.best(*(with_source(config, extractor=extractor) for config in configs))
        ours = bench.rate(*inputs, large.cpu - small.cpu)
        rows.append([extractor, ours, theirs, ratio(ours, theirs)])
    print_table(["Extractor", "MB per CPU s", "datatrove", "Factor"], rows)


def bare(bench):
    """Without cleaning, dedup and shuffling, beside a loop of orjson and gigatoken and Megatron's fast script."""
    inputs = list(map(bench.corpus.large, SIZES))
    small, large = bench.best(*(config_for(path, shards={"shuffle": False}, **UNCLEANED) for path in inputs))
    rates = {"corpusmill": bench.rate(*inputs, large.cpu - small.cpu)}
    rates |= {name: bench.peer_rate(name, *inputs) for name in ("bare_loop", "megatron_fast")}
    rows = [[name, ratio(1000, rate), ratio(rate, rates["corpusmill"])] for name, rate in rates.items()]
    print_table(["Tool", "CPU s for each GB", "Times our rate"], rows)
    print_table(["Stage", "Further CPU s"], [[it, large.seconds(it) - small.seconds(it)] for it in large.peaks])


def cores(bench):
    """One core and two."""
    one, two = (bench.run(config_for(bench.corpus.large(SIZES[-1])), cores=count) for count in (1, 2))
    print_table(["Seconds on one", "On two", "Speed-up"], [[one.wall, two.wall, one.wall / two.wall]])


def outputs(bench):
    """What each further output adds to a run: its own jobs, and what reading the files back takes longer."""
    config, rows = config_for(bench.corpus.large(SIZES[-1])), []
    checking = bench.run(config).seconds("check")
    for further in bench.some(_FURTHER_OUTPUTS):
        run = bench.run(config | {"outputs": {"megatron": {}} | further})
        stage = "merge" if "megatron" in further else next(iter(further))
        added = run.seconds(stage, f"join_{stage}", "check") - checking
        rows.append([further, added, f"{ratio(added, run.cpu - added):.1%}", run.peaks[stage]])
    print_table(["Output", "CPU s", "Of the rest of the run", "Peak MB"], rows)


def mixes(bench):
    """A second mix that draws a tenth of a pool."""
    seconds = []
    for size in SIZES:
        config = config_for(bench.corpus.large(size), corpus_dir="pool")
        first = bench.run(config)
        budget = {"mix": {"budget_tokens": first.report["splits"]["train"]["tokens"] // 10}}
        others = {"by_epochs": with_source(config, epochs=0.1), "by_tokens": config | budget}
        later = [bench.run(other | {"output_dir": name}, again=True).cpu for name, other in bench.some(others)]
        seconds.append([first.cpu, *later])
    whole, *extras = (large - small for small, large in zip(*seconds, strict=True))
    rows = [[name, f"{ratio(extra, whole):.0%}"] for name, extra in zip(others, extras, strict=False)]
    print_table(["Mix", "Of the first run's further CPU time"], rows)


def _plans(documents):
    """Each topic is a subset, and so is its part of the best fifth."""
    subsets, budget = {}, documents * _TOKENS_EACH
    for topic in (f"t{number}" for number in range(_TOPICS)):
        subsets[topic] = {"source": "corpus", "where": {"meta.topic": topic}}
        subsets[f"best_{topic}"] = {"source": "corpus", "where": {"meta.topic": topic, "meta.grade": {"top": 0.2}}}
    weighted = {"subsets": {name: it | {"weight": 1 if "best" in name else 3} for name, it in subsets.items()}}
    steps = {
        name: {
            "budget_tokens": round(share * budget),
            "shards": round(share * 10),
            "weights": {subset: best if "best" in subset else 10 - best for subset in subsets},
        }
        for name, share, best in (("stable", 0.7, 2), ("richer", 0.2, 3), ("decay", 0.1, 5))
    }
    whole = {"mix": {"budget_tokens": budget}, "shards": {"count": 10}}
    return {"Three phases": {"subsets": subsets, "phases": steps}, "One mix": weighted | whole, "No subsets": whole}


def phases(bench):
    """Three phases beside one mix of the same size, with 50 subsets of 10 million short documents, after cleaning."""
    path, rows = bench.corpus.graded(10, _TOPICS), []
    config = config_for(path, language=None, clean={"preset": "none"}, corpus_dir="pool", memory_mb=500)
    bench.run(config, "cleaned")
    for name, plan in bench.some(_plans(bench.corpus.count(10))):
        emptied(bench.folder / "run" / "results")
        run = bench.run(config | plan, again=True)
        rows.append([name, run.cpu, max(run.peaks.values())])
    print_table(["Plan", "CPU s", "Highest peak MB"], rows)


PARTS = [web, wikipedia, chinese, crawl, bare, cores, outputs, mixes, phases]
