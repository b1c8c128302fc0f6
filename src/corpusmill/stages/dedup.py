"""The last verdicts: evaluation data, exact copies and near copies, across all sources."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from corpusmill.base.facts import as_json
from corpusmill.base.paths import JobId
from corpusmill.base.units import BASE_MB, MB
from corpusmill.clean.facts import ConcatenateFacts
from corpusmill.corpus.accounts import total
from corpusmill.dedup.facts import BandsFacts, DedupFacts
from corpusmill.jobs.ledger import Ledger
from corpusmill.jobs.project import Project
from corpusmill.jobs.stage import Stage
from corpusmill.stages.clean import part_mb

if TYPE_CHECKING:
    from corpusmill.corpus.index import SourceIndex
    from corpusmill.dedup.corpus import Corpus


def index_of(project: Project, source: str, *, final: bool = True) -> "SourceIndex":
    """With the verdicts of `dedup`, or without `final` those of the readers and filters."""
    from corpusmill.corpus.index import ROW, SHORT_ROW, SourceIndex

    ledger = project.ledger("concatenate", source)
    judged, stored = ledger.facts(ConcatenateFacts), SHORT_ROW if ledger.version < 3 else ROW
    reasons = project.ledger("dedup").facts(DedupFacts).reasons if final else judged.reasons
    return SourceIndex(project.paths, source, judged.rows, reasons, final=final, stored=stored)


def corpus_of(project: Project) -> "Corpus":
    from corpusmill.dedup.corpus import Corpus

    indexes = {source: index_of(project, source, final=False) for source in project.config.sources}
    return Corpus(project.paths, indexes, decontaminate=bool(project.config.dedup.decontaminate))


def evaluation_files_of(project: Project) -> dict[str, Path]:
    from corpusmill.dedup.evalfiles import evaluation_files

    return project.remember("evaluation files", lambda: evaluation_files(project.config.dedup.decontaminate))


def band_groups(project: Project) -> list[str]:
    dedup = project.config.dedup
    return [f"{number:02}" for number in range(dedup.band_jobs)] if dedup.method == "near" else []


def _filters(project: Project) -> list[JobId]:
    """The jobs that decide which documents are compared."""
    indexes = [JobId("concatenate", (source,)) for source in project.config.sources]
    return indexes + (project.each_part("overlap") if project.config.dedup.decontaminate else [])


def _documents(project: Project) -> int:
    return total(project.ledger("concatenate", name).account(name).kept for name in project.config.sources).documents


def _text_mb(project: Project, job: JobId) -> float:
    """For reading a part's text. The peak follows the largest document, which the part's size bounds."""
    return BASE_MB + 3 * min(part_mb(project, *job.names), 50)


class EvalNgramsStage(Stage):
    name = "eval_ngrams"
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
        return {"files": files, "ngram": project.config.dedup.decontaminate_ngram}

    def user_files(self, project: Project, job: JobId) -> Sequence[Path]:
        return list(evaluation_files_of(project).values())

    def _mb(self, project: Project) -> float:
        packed = dict.fromkeys((".gz", ".bz2", ".xz", ".zst", ".parquet"), 4)
        return (
            sum(path.stat().st_size * packed.get(path.suffix, 1) for path in evaluation_files_of(project).values()) / MB
        )

    def memory_mb(self, project: Project, job: JobId) -> float:
        return BASE_MB + 12 * self._mb(project)

    def minutes(self, project: Project, job: JobId) -> float:
        return 1 + self._mb(project) / 100


class OverlapStage(Stage):
    name = "overlap"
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


class BandsStage(Stage):
    name = "bands"
    wildcards = ("group",)
    read_until = "dedup"

    def needs(self, project: Project, job: JobId) -> Sequence[JobId]:
        return _filters(project) + project.each_part("minhash")

    def settings(self, project: Project, job: JobId) -> Any:
        dedup = project.config.dedup
        return {"sources": list(project.config.sources), "threshold": dedup.threshold, "jobs": dedup.band_jobs}

    def memory_mb(self, project: Project, job: JobId) -> float:
        keys_mb = _documents(project) * 24 * 32 / project.config.dedup.band_jobs / MB
        return BASE_MB + 3 * min(project.buffer_mb, keys_mb)

    def minutes(self, project: Project, job: JobId) -> float:
        return 2 + _documents(project) / 500_000 / project.config.dedup.band_jobs


class DedupStage(Stage):
    name = "dedup"
    outgrows_memory = True

    def needs(self, project: Project, job: JobId) -> Sequence[JobId]:
        return _filters(project) + [JobId("bands", (group,)) for group in band_groups(project)]

    def settings(self, project: Project, job: JobId) -> Any:
        return {"sources": list(project.config.sources), "method": project.config.dedup.method}

    def _matched(self, project: Project) -> int:
        """At least the number of documents that match an earlier one."""
        matched = sum(project.ledger("bands", group).facts(BandsFacts).matched for group in band_groups(project))
        return min(_documents(project), matched)

    def memory_mb(self, project: Project, job: JobId) -> float:
        working = 3 * min(project.buffer_mb, _documents(project) * 60 / MB)
        # A sample may come from a huge document.
        return max(BASE_MB + working, min(BASE_MB + 150, project.config.memory_mb)) + self._matched(project) * 20 / MB

    def minutes(self, project: Project, job: JobId) -> float:
        return 2 + _documents(project) / 10_000_000 + self._matched(project) / 1_000_000

    def report(self, project: Project, ledgers: Sequence[Ledger]) -> Mapping[str, Any]:
        facts = ledgers[0].facts(DedupFacts)
        return {
            "dedup": as_json(facts.summary),
            "sources": {source: {"samples": as_json(samples)} for source, samples in facts.samples.items()},
        }


STAGES: list[Stage] = [EvalNgramsStage(), OverlapStage(), MinhashStage(), BandsStage(), DedupStage()]
