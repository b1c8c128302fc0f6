"""Memory and disk, and how well they are predicted."""

from contextlib import chdir

import orjson
from measure import ONE_SHARD, UNCLEANED, bytes_under, config_for, emptied, print_table, ratio, with_source

from corpusmill.config.loading import check_config
from corpusmill.pipeline import open_project
from corpusmill.reading.planned import parts_of
from corpusmill.workflow.cluster.packing import pack

_MEMORY_MB = 500
#: A stage may grow by a quarter, or by a chunk of an index or a table of languages that the small corpus never needs.
_MOST_GROWTH, _FREE_GROWTH_MB = 1.25, 45
#: They fill a buffer of a fixed size before they spill it, or in `tokenize` a cache of words before they drop it.
_BUFFERED = {"common_lines", "dedup", "scatter", "regroup", "tokenize"}
#: Stages whose jobs follow one another on the same text, and how many each has in 1 TB.
_WAVES = {("scan",): 64, ("extract", "clean"): 1000, ("scatter",): 1000, ("shard", "tokenize"): 1552, ("check",): 256}
#: The measured run has no `regroup`, whose 40 jobs together do what `scatter` does. Ten jobs run alone.
_REGROUPS, _SINGLE_JOBS = 40, 10


def _memory_cases(bench):
    """Each gives the config for a factor on the size."""
    corpus, short = bench.corpus, {"language": None, "clean": {"min_chars": 1}}
    trained = {"train": "bpe", "vocab_size": 1000 if bench.is_tiny else 32000, "sample_mb": 20}

    def with_lines_and_scores(times):
        scores = {"scores": {"length": {"function": "peers:lengths"}}, "keep": {"length": {"top": 0.5}}}
        clean = {"min_chars": 1, "max_line_documents": 10, "max_filtered": 1} | scores
        return config_for(corpus.with_menus(times), language=None, clean=clean, outputs={"jsonl": {}})

    def with_a_huge_record(times):
        """Parsing it takes more than `_MEMORY_MB`."""
        files, clean = (corpus.large(500 * times), corpus.one_document(190)), {"max_line_documents": 10**6}
        return config_for(*files, clean=clean, tokenizer=trained, memory_mb=2000)

    def with_a_mix(times):
        urls = "".join(f"https://example.org/{number}\n" for number in range(100_000))
        listed = corpus.file("takedown.txt", lambda path: path.write_text(urls))
        config = config_for(corpus.short(times), corpus_dir="pool", remove=str(listed), **short)
        outputs = {"megatron": {"by_source": True}, "parquet": {}, "packed": {}}
        mix = {"budget_tokens": 30 * corpus.count(times)}
        return with_source(config, valid_documents=corpus.count(0.01)) | {"mix": mix, "outputs": outputs}

    return {
        "500 MB of JSONL": lambda times: config_for(corpus.large(500 * times), tokenizer=trained),
        "The same with one document of 50 MB": lambda times: config_for(
            corpus.large(500 * times), corpus.one_document(50)
        ),
        "The same with one of 190 MB": with_a_huge_record,
        "A million short documents": lambda times: config_for(corpus.short(times), **short),
        "The same with common lines and a score": with_lines_and_scores,
        "The same with a pool, a budget and a takedown": with_a_mix,
    }


def _require_requests(bench, case, run):
    over = {job: it for job, it in run.usages.items() if it.peak_mb > it.requested_mb}
    bench.faults += [f"{case}: {job} took {it.peak_mb} MB of {it.requested_mb}" for job, it in over.items()]


def memory(bench):
    """The peaks with `memory_mb: 500`. A job over its request is a fault, and so is a stage that grows."""
    for case, config_of in bench.some(_memory_cases(bench)):
        small, large = (bench.run({"memory_mb": _MEMORY_MB} | config_of(times)) for times in (1, 10))
        rows = [[stage, peak, large.peaks[stage]] for stage, peak in small.peaks.items() if stage in large.peaks]
        print_table(
            [case, "Peak MB", "At ten times the size"], [*rows, ["All processes", small.peak_mb, large.peak_mb]]
        )
        for run in (small, large):
            _require_requests(bench, case, run)
        for stage, before, after in rows if bench.scale >= 1 else ():
            if after > max(_MOST_GROWTH * before, before + _FREE_GROWTH_MB) and stage not in _BUFFERED:
                bench.faults.append(f"{case}: {stage} grew from {before} to {after} MB")


def training(bench):
    """The memory of training a tokenizer on the default sample."""
    texts, rows = {"English": bench.corpus.web(), "Chinese": bench.corpus.spliced_chinese(65)}, []
    trainers = ("bpe", "wordpiece", "unigram", "sentencepiece_bpe")
    for trainer, language in bench.some([(trainer, language) for trainer in trainers for language in texts]):
        tokenizer = {"train": trainer} | ({"vocab_size": 1000} if bench.is_tiny else {})
        run = bench.run(config_for(texts[language], language=None, tokenizer=tokenizer, **UNCLEANED), "train_tokenizer")
        _require_requests(bench, f"{trainer} on {language}", run)
        rows.append([trainer, language, max(it.peak_mb for it in run.usages.values()), run.seconds("train_tokenizer")])
    print_table(["Trainer", "Text", "Peak MB", "CPU s"], rows)


def head(bench):
    """The memory of the Snakemake process, in a run that has nothing to do or only lists its jobs."""
    shards, files = max(2, bench.corpus.count(0.00495)), emptied(bench.folder / "files")
    config = config_for(bench.corpus.large(1000), **UNCLEANED) | {"shards": {"count": shards}}
    bench.run(config, "layout")
    many_jobs = bench.run(config, "--dry-run", "--quiet", "rules", again=True)
    for number in range(count := bench.corpus.count(0.3)):
        (files / f"{number}.txt").write_text(f"Doc {number}")
    config = config_for(files, format="text", outputs={"jsonl": {}}, tokenizer={}, **UNCLEANED, **ONE_SHARD)
    _require_requests(bench, "Many files", bench.run(config))
    rows = [[f"{2 * shards:,} jobs", many_jobs.peak_mb], [f"{count:,} files", bench.run(config, again=True).peak_mb]]
    print_table(["With", "Peak MB"], rows)


def disk(bench):
    """The work files at their peak, for one large file."""
    rows = []
    for suffix in bench.some([".jsonl.zst", ".jsonl.gz", ".jsonl"]):
        run = bench.run(config_for(bench.corpus.large(1000, suffix)))
        rows.append([suffix, run.work_mb / run.text_mb])
    print_table(["File", "Times the text"], rows)


def estimates(bench):
    """How far `corpusmill estimate` is from the run that it predicts."""
    wiki = config_for(bench.data / "wiki/dumps/enwiki-*.bz2", format="wikipedia")
    configs = {"Web": config_for(bench.corpus.web()), "Wikipedia": wiki}
    configs |= {"Books": config_for(bench.data / "books/en", format="gutenberg")}
    configs |= {"A trained tokenizer": wiki | {"tokenizer": {"train": "bpe", "vocab_size": 32000}}}
    rows = []
    for name, config in bench.some(configs):
        run = bench.run(config)
        real = {kind: sum(split[kind] for split in run.report["splits"].values()) for kind in ("tokens", "documents")}
        real |= {"disk_bytes": bytes_under(run.folder / "results"), "core_hours": run.cpu / 3600}
        bench.command("estimate", "--configfile", "config.json", "--json")
        predicted = orjson.loads((run.folder / "console.txt").read_text().splitlines()[-1])
        rows.append([name, *(f"{ratio(predicted[kind], amount) - 1:+.1%}" for kind, amount in real.items())])
    print_table(["Corpus", *real], rows)


def terabyte(bench):
    """The submissions that SLURM would get for 1 TB, from a run on 5 GB whose jobs have that run's sizes."""
    config = config_for(bench.corpus.large(5000), part_mb=1000, shards={"count": 8, "valid": 0, "test": 0})
    run, rows = bench.run(config), []
    with chdir(run.folder):
        project = open_project(check_config(orjson.loads((run.folder / "config.json").read_bytes())))
        growth = 1e12 / sum(parts_of(project, "corpus").values())
        for stages, count in _WAVES.items():
            jobs = {stage: [project.job_named(job) for job in run.usages if job.stage == stage] for stage in stages}
            expected = {stage: sum(job.usual_seconds() for job in own) * growth / count for stage, own in jobs.items()}
            submissions = _submissions(expected, count, 60 * project.config.job_minutes)
            rows.append([", ".join(stages), submissions, run.seconds(*stages) * growth / 3600])
    rows += [["regroup", _REGROUPS, run.seconds("scatter") * growth / 3600], ["Single jobs", _SINGLE_JOBS, 0]]
    print_table(
        ["Stages", "Submissions", "Core-hours"], [*rows, ["All", *(sum(row[at] for row in rows) for at in (1, 2))]]
    )


def _submissions(seconds, count, wanted_seconds):
    """How many so many jobs of each stage make, by the `seconds` that one is expected to take."""
    first, *later = seconds

    def freed_by(job, _members):
        return [(stage, job[1]) for stage in later if job[0] == first]

    return len(
        pack([(first, number) for number in range(count)], lambda job: seconds[job[0]], freed_by, wanted_seconds)
    )


PARTS = [memory, training, head, disk, estimates, terabyte]
