"""The last verdicts: evaluation data, exact copies and near copies, across all sources."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from corpusmill.base.facts import as_json
from corpusmill.base.units import BASE_MB, MB
from corpusmill.config import Config
from corpusmill.corpus.earlier import earlier_runs
from corpusmill.corpus.mix import layout_of, shards_of
from corpusmill.corpus.units import size_of
from corpusmill.dedup.facts import BandsFacts, DedupFacts
from corpusmill.engine.accounts import Account, total
from corpusmill.engine.files import further
from corpusmill.engine.job import Job
from corpusmill.engine.ledger import FileRecord
from corpusmill.engine.project import Project
from corpusmill.engine.stage import Cost, Growth, Lifetime, Names, Stage, Switch, Unit, WorkFiles
from corpusmill.reading.planned import EACH_PART, largest_text, part_mb, part_names, sampling_mb

#: How many times its size an evaluation file may unpack to.
_PACKED = dict.fromkeys((".gz", ".bz2", ".xz", ".zst", ".parquet"), 4)


def evaluation_files_of(project: Project) -> dict[str, Path]:
    if not (patterns := project.config.dedup.decontaminate):
        return {}
    from corpusmill.dedup.evalfiles import evaluation_files

    return project.remember("evaluation files", lambda: evaluation_files(patterns))


def _evaluation_key(job: Job) -> dict[str, Any]:
    files = [[name, job.project.checksum(path)] for name, path in evaluation_files_of(job.project).items()]
    fields = job.config.dedup.decontaminate_fields
    return {"files": files, "ngram": job.config.dedup.decontaminate_ngram} | ({"fields": fields} if fields else {})


def _evaluation_mb(job: Job) -> float:
    return sum(path.stat().st_size * _PACKED.get(path.suffix, 1) for path in job.stage.user_files(job)) / MB


EVAL_NGRAMS = Stage(
    "eval_ngrams",
    Lifetime.MIX,
    when="dedup.decontaminate",
    writes={name: f"work/eval_ngrams/{name}.npy" for name in ("hashes", "files", "anchors", "items")}
    | {"records": "work/eval_ngrams/items.parquet"},
    user_files=lambda job: list(evaluation_files_of(job.project).values()),
    key=_evaluation_key,
    revision=4,
    libraries=["regex"],
    cost=Cost(
        lambda job: BASE_MB + 16 * _evaluation_mb(job),
        lambda job: 1 + _evaluation_mb(job) / 100,
        can_spill=False,
        grows_with=Growth.NOTHING,
    ),
    preflight=evaluation_files_of,
)


def _text_mb(job: Job) -> float:
    """The peak of reading a part's text. It follows the largest document, which the part's size bounds."""
    return BASE_MB + max(3 * min(part_mb(job), 50), 5 * largest_text(job)[0])


OVERLAP = Stage(
    "overlap",
    Lifetime.MIX,
    each=EACH_PART,
    when="dedup.decontaminate",
    writes={
        "hits": "work/overlap/{source}/{part}.hits",
        "matches": further("work/overlap/{source}/{part}.matched.jsonl"),
    },
    needs=lambda job: [job.of("clean"), job.of("eval_ngrams")],
    revision=3,
    cost=Cost(
        lambda job: _text_mb(job) + job.of("eval_ngrams").ledger.disk_bytes / MB,
        lambda job: 1 + part_mb(job) / 300,
        can_spill=False,
    ),
)

_NEAR = Switch("dedup.method: near", lambda project: project.config.signed_sources)
_UNTIL_DEDUP = WorkFiles(read_until="dedup")

MINHASH = Stage(
    "minhash",
    Lifetime.MIX,
    each=replace(EACH_PART, names=lambda project, sources: part_names(project, project.config.signed_sources)),
    when=_NEAR,
    writes={"signatures": "work/minhash/{source}/{part}.signatures"},
    needs=lambda job: [job.of("clean")],
    key=lambda job: {"ngram": job.config.dedup.ngram},
    revision=2,
    libraries=["regex"],
    cost=Cost(_text_mb, lambda job: 1 + part_mb(job) / 200),
    work_files=_UNTIL_DEDUP,
)


def _earlier_shards(project: Project, sources: Collection[str]) -> list[Names]:
    return [(str(place), shard) for place, run in enumerate(earlier_runs(project)) for shard in shards_of(run)]


def earlier_shard(job: Job) -> Job:
    """The `shard` job of another folder that this one signs. `folder` is that folder's place in `earlier_runs`."""
    return earlier_runs(job.project)[int(job.folder)].job("shard", shard=job.piece)


MINHASH_EARLIER = Stage(
    "minhash_earlier",
    Lifetime.MIX,
    each=Unit(("folder", "piece"), _earlier_shards),
    when=_NEAR,
    writes={"signatures": "work/minhash_earlier/{folder}/{piece}.signatures"},
    key=lambda job: {"ngram": job.config.dedup.ngram, "shard": earlier_shard(job).ledger.stamp},
    revision=2,
    libraries=["regex"],
    cost=Cost(
        # Decoding tokens holds a string for each.
        lambda job: BASE_MB + 250 + 20 * size_of(earlier_shard(job)).largest / MB,
        lambda job: 1 + size_of(earlier_shard(job)).bytes / MB / 60,
    ),
    work_files=_UNTIL_DEDUP,
)


def _filters(job: Job) -> list[Job]:
    """The jobs that decide which documents are compared."""
    return job.project.jobs("concatenate") + job.project.jobs("overlap")


def _documents(job: Job) -> int:
    """The number of documents that are compared, in this folder and in any that it extends."""
    own = total(index.ledger.account(index.source).kept for index in job.project.jobs("concatenate")).documents
    return own + sum(shard.documents for run in earlier_runs(job.project) for shard in layout_of(run).shards.values())


def _sources_key(config: Config) -> dict[str, Any]:
    """The order of the sources, and the methods that differ from `dedup.method`."""
    own = {name: method for name in config.sources if (method := config.dedup_method(name)) != config.dedup.method}
    return {"sources": list(config.sources)} | ({"methods": own} if own else {})


def removed_signatures(run: Project) -> FileRecord | None:
    """The record of the signatures of what a folder has removed, if it has that file."""
    removal = run.job("remove")
    return removal.ledger.files.get(run.paths.name_of(removal.file("signatures"))) if run.config.remove else None


def _bands_key(job: Job) -> dict[str, Any]:
    values = _sources_key(job.config) | {"threshold": job.config.dedup.threshold, "jobs": job.config.dedup.band_jobs}
    removed = [record.xxh3 for record in map(removed_signatures, earlier_runs(job.project)) if record and record.size]
    return values | ({"earlier_takedowns": removed} if job.config.extends else {})


def _bands_mb(job: Job) -> float:
    return BASE_MB + 3 * min(job.project.buffer_mb, _documents(job) * 24 * 32 / job.config.dedup.band_jobs / MB)


BANDS = Stage(
    "bands",
    Lifetime.MIX,
    each=Unit(("group",), lambda project, _: [(f"{group:02}",) for group in range(project.config.dedup.band_jobs)]),
    when=_NEAR,
    writes={"pairs": "work/bands/{group}.pairs"},
    needs=lambda job: _filters(job) + job.project.jobs("minhash_earlier") + job.project.jobs("minhash"),
    key=_bands_key,
    cost=Cost(_bands_mb, lambda job: 2 + _documents(job) / 500_000 / job.config.dedup.band_jobs),
    work_files=_UNTIL_DEDUP,
)


def _dedup_key(job: Job) -> dict[str, Any]:
    # The stamps change whenever the documents of an earlier folder may have.
    extended = [run.job("layout").ledger.stamp for run in earlier_runs(job.project)]
    return _sources_key(job.config) | {"method": job.config.dedup.method} | ({"extends": extended} if extended else {})


def _matched(job: Job) -> int:
    """At least the number of documents that match an earlier one."""
    return min(_documents(job), sum(group.facts(BandsFacts).matched for group in job.project.jobs("bands")))


def _dedup_mb(job: Job) -> float:
    working = 3 * min(job.project.buffer_mb, _documents(job) * (240 if job.config.extends else 60) / MB)
    return max(BASE_MB + working, sampling_mb(job)) + _matched(job) * 20 / MB


def _report(project: Project, jobs: Sequence[Job]) -> dict[str, Any]:
    facts = jobs[0].facts(DedupFacts)
    samples = {source: {"samples": as_json(samples)} for source, samples in facts.samples.items()}
    return {"dedup": as_json(facts.summary), "sources": samples}


DEDUP = Stage(
    "dedup",
    Lifetime.MIX,
    writes={"verdicts": "work/dedup/{source}.verdicts", "duplicates": further("work/dedup/{source}.duplicates")},
    needs=lambda job: _filters(job) + job.project.jobs("bands"),
    key=_dedup_key,
    revision=2,
    cost=Cost(_dedup_mb, lambda job: 2 + _documents(job) / 10_000_000 + _matched(job) / 1_000_000, can_spill=False),
    preflight=earlier_runs,
    report=_report,
)


def deduplicated(job: Job) -> Account:
    """The account of `dedup` for the job's source, or for all if it has none."""
    sources = [job.source] if "source" in job.wildcards else job.config.sources
    whole = Account()
    for source in sources:
        whole.add(job.of("dedup").ledger.accounts[source])
    return whole


STAGES = [EVAL_NGRAMS, OVERLAP, MINHASH, MINHASH_EARLIER, BANDS, DEDUP]
