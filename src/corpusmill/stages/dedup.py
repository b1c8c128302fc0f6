"""The last verdicts: evaluation data, exact copies and near copies, across all sources."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from corpusmill.base.facts import as_json
from corpusmill.base.paths import JobId
from corpusmill.base.units import BASE_MB, MB
from corpusmill.clean.facts import ConcatenateFacts
from corpusmill.corpus.accounts import total
from corpusmill.corpus.shards import ShardSize
from corpusmill.dedup.facts import BandsFacts, DedupFacts
from corpusmill.jobs.ledger import Ledger
from corpusmill.jobs.project import Project
from corpusmill.jobs.stage import Stage
from corpusmill.stages.clean import part_mb
from corpusmill.stages.earlier import earlier_runs, layout_stamps, runs_with_signed_takedowns
from corpusmill.stages.extract import largest_text

if TYPE_CHECKING:
    from corpusmill.corpus.index import SourceIndex
    from corpusmill.dedup.corpus import Corpus


def index_of(project: Project, source: str, *, final: bool = True) -> "SourceIndex":
    """With the verdicts of `dedup`, or without `final` those of the readers and filters."""
    from corpusmill.corpus.index import SourceIndex

    ledger = project.ledger("concatenate", source)
    judged = ledger.facts(ConcatenateFacts)
    index_bytes = ledger.files[project.paths.name_of(project.paths.index(source))].size
    row_bytes = index_bytes // max(1, sum(judged.rows.values()))
    reasons = project.ledger("dedup").facts(DedupFacts).reasons if final else judged.reasons
    return SourceIndex(project.paths, source, judged.rows, reasons, final=final, row_bytes=row_bytes)


def corpus_of(project: Project) -> "Corpus":
    from corpusmill.dedup.corpus import Corpus
    from corpusmill.dedup.minhash import SIGNATURE

    indexes = {source: index_of(project, source, final=False) for source in project.config.sources}
    earlier = {
        project.paths.root / name: file.size // SIGNATURE.itemsize
        for job in _earlier_signing(project)
        for name, file in project.ledger(job.stage, *job.names).files.items()
    }
    for run in runs_with_signed_takedowns(project) if project.config.signed_sources else ():
        earlier[run.paths.removed_signatures] = run.paths.removed_signatures.stat().st_size // SIGNATURE.itemsize
    return Corpus(project.paths, project.config, indexes, earlier)


def _earlier_signing(project: Project) -> list[JobId]:
    runs = earlier_runs(project) if project.config.signed_sources else []
    return [JobId(MinhashEarlierStage.name, (str(at), shard)) for at, run in enumerate(runs) for shard in run.shards()]


def own_signing(project: Project) -> list[JobId]:
    signed = project.config.signed_sources
    return [JobId(MinhashStage.name, (source, part)) for source in signed for part in project.parts(source)]


def signing(project: Project) -> list[JobId]:
    """The jobs that write signatures."""
    return _earlier_signing(project) + own_signing(project)


def _removed_signatures(project: Project) -> list[str]:
    """For a key: the checksums of those that earlier folders have."""
    records = (
        run.ledger("remove").files.get(run.paths.name_of(run.paths.removed_signatures))
        for run in earlier_runs(project)
        if run.config.remove
    )
    return [record.xxh3 for record in records if record and record.size]


def _own_methods(project: Project) -> dict[str, Any]:
    """For a key. It is empty where all sources follow `dedup.method`."""
    config = project.config
    own = {name: method for name in config.sources if (method := config.dedup_method(name)) != config.dedup.method}
    return {"methods": own} if own else {}


def evaluation_files_of(project: Project) -> dict[str, Path]:
    from corpusmill.dedup.evalfiles import evaluation_files

    return project.remember("evaluation files", lambda: evaluation_files(project.config.dedup.decontaminate))


def band_groups(project: Project) -> list[str]:
    dedup = project.config.dedup
    return [f"{number:02}" for number in range(dedup.band_jobs)] if project.config.signed_sources else []


def _filters(project: Project) -> list[JobId]:
    """The jobs that decide which documents are compared."""
    indexes = [JobId("concatenate", (source,)) for source in project.config.sources]
    return indexes + (project.each_part("overlap") if project.config.dedup.decontaminate else [])


def _documents(project: Project) -> int:
    """Those that are compared, in this folder and in any that it extends."""
    own = total(project.ledger("concatenate", name).account(name).kept for name in project.config.sources).documents
    return own + sum(shard.documents for run in earlier_runs(project) for shard in run.layout().shards.values())


def _text_mb(project: Project, job: JobId) -> float:
    """For reading a part's text. The peak follows the largest document, which the part's size bounds."""
    return BASE_MB + max(3 * min(part_mb(project, *job.names), 50), 5 * largest_text(project, *job.names)[0])


class EvalNgramsStage(Stage):
    name = "eval_ngrams"
    revision = 4
    outgrows_memory = True
    libraries = ("regex",)

    @property
    def switch(self) -> str:
        return "dedup.decontaminate"

    def is_on(self, project: Project) -> bool:
        return bool(project.config.dedup.decontaminate)

    def check(self, project: Project) -> None:
        evaluation_files_of(project)

    def settings(self, project: Project, job: JobId) -> Any:
        files = [[name, project.checksum(path)] for name, path in evaluation_files_of(project).items()]
        fields = project.config.dedup.decontaminate_fields
        return {"files": files, "ngram": project.config.dedup.decontaminate_ngram} | (
            {"fields": fields} if fields else {}
        )

    def user_files(self, project: Project, job: JobId) -> Sequence[Path]:
        return list(evaluation_files_of(project).values())

    def _mb(self, project: Project) -> float:
        packed = dict.fromkeys((".gz", ".bz2", ".xz", ".zst", ".parquet"), 4)
        return (
            sum(path.stat().st_size * packed.get(path.suffix, 1) for path in evaluation_files_of(project).values()) / MB
        )

    def memory_mb(self, project: Project, job: JobId) -> float:
        return BASE_MB + 16 * self._mb(project)

    def minutes(self, project: Project, job: JobId) -> float:
        return 1 + self._mb(project) / 100


class OverlapStage(Stage):
    name = "overlap"
    revision = 3
    outgrows_memory = True
    wildcards = ("source", "part")

    def needs(self, project: Project, job: JobId) -> Sequence[JobId]:
        return [JobId("clean", job.names), JobId("eval_ngrams")]

    def memory_mb(self, project: Project, job: JobId) -> float:
        index = sum(file.size for file in project.ledger("eval_ngrams").files.values()) / MB
        return _text_mb(project, job) + index

    def minutes(self, project: Project, job: JobId) -> float:
        return 1 + part_mb(project, *job.names) / 300


class MinhashStage(Stage):
    name = "minhash"
    revision = 2
    wildcards = ("source", "part")
    libraries = ("regex",)
    read_until = "dedup"

    def needs(self, project: Project, job: JobId) -> Sequence[JobId]:
        return [JobId("clean", job.names)]

    def settings(self, project: Project, job: JobId) -> Any:
        return {"ngram": project.config.dedup.ngram}

    def memory_mb(self, project: Project, job: JobId) -> float:
        return _text_mb(project, job)

    def minutes(self, project: Project, job: JobId) -> float:
        return 1 + part_mb(project, *job.names) / 200


class MinhashEarlierStage(Stage):
    """`folder` is a place in `earlier_runs`, and `piece` a shard of that folder."""

    name = "minhash_earlier"
    revision = 2
    wildcards = ("folder", "piece")
    libraries = ("regex",)
    read_until = "dedup"

    def settings(self, project: Project, job: JobId) -> Any:
        shard = earlier_runs(project)[int(job.names[0])].ledger("shard", job.names[1])
        return {"ngram": project.config.dedup.ngram, "shard": shard.stamp}

    def _size(self, project: Project, job: JobId) -> ShardSize:
        return earlier_runs(project)[int(job.names[0])].shards()[job.names[1]]

    def memory_mb(self, project: Project, job: JobId) -> float:
        # Decoding tokens holds a string for each.
        return BASE_MB + 250 + 20 * self._size(project, job).largest / MB

    def minutes(self, project: Project, job: JobId) -> float:
        return 1 + self._size(project, job).bytes / MB / 60


class BandsStage(Stage):
    name = "bands"
    wildcards = ("group",)
    read_until = "dedup"

    def needs(self, project: Project, job: JobId) -> Sequence[JobId]:
        return _filters(project) + signing(project)

    def settings(self, project: Project, job: JobId) -> Any:
        dedup = project.config.dedup
        values = {"sources": list(project.config.sources), "threshold": dedup.threshold, "jobs": dedup.band_jobs}
        earlier = {"earlier_takedowns": _removed_signatures(project)} if project.config.extends else {}
        return values | _own_methods(project) | earlier

    def memory_mb(self, project: Project, job: JobId) -> float:
        keys_mb = _documents(project) * 24 * 32 / project.config.dedup.band_jobs / MB
        return BASE_MB + 3 * min(project.buffer_mb, keys_mb)

    def minutes(self, project: Project, job: JobId) -> float:
        return 2 + _documents(project) / 500_000 / project.config.dedup.band_jobs


class DedupStage(Stage):
    name = "dedup"
    revision = 2
    outgrows_memory = True

    def check(self, project: Project) -> None:
        earlier_runs(project)

    def needs(self, project: Project, job: JobId) -> Sequence[JobId]:
        return _filters(project) + [JobId("bands", (group,)) for group in band_groups(project)]

    def settings(self, project: Project, job: JobId) -> Any:
        values = {"sources": list(project.config.sources), "method": project.config.dedup.method}
        return values | _own_methods(project) | ({"extends": layout_stamps(project)} if project.config.extends else {})

    def _matched(self, project: Project) -> int:
        """At least the number of documents that match an earlier one."""
        matched = sum(project.ledger("bands", group).facts(BandsFacts).matched for group in band_groups(project))
        return min(_documents(project), matched)

    def memory_mb(self, project: Project, job: JobId) -> float:
        working = 3 * min(project.buffer_mb, _documents(project) * (240 if project.config.extends else 60) / MB)
        # A sample may come from a huge document.
        sampling = min(BASE_MB + max(150, 6 * largest_text(project)[0]), project.config.memory_mb)
        return max(BASE_MB + working, sampling) + self._matched(project) * 20 / MB

    def minutes(self, project: Project, job: JobId) -> float:
        return 2 + _documents(project) / 10_000_000 + self._matched(project) / 1_000_000

    def report(self, project: Project, ledgers: Sequence[Ledger]) -> Mapping[str, Any]:
        facts = ledgers[0].facts(DedupFacts)
        return {
            "dedup": as_json(facts.summary),
            "sources": {source: {"samples": as_json(samples)} for source, samples in facts.samples.items()},
        }


STAGES: list[Stage] = [
    EvalNgramsStage(),
    OverlapStage(),
    MinhashStage(),
    MinhashEarlierStage(),
    BandsStage(),
    DedupStage(),
]
