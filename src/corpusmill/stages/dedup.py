"""The last verdicts: evaluation data, exact copies and near copies, across all sources."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from corpusmill.base.paths import JobId, Paths
from corpusmill.base.units import BASE_MB, MB
from corpusmill.corpus.accounts import total
from corpusmill.dedup.evalfiles import evaluation_files
from corpusmill.jobs.job import buffer_mb
from corpusmill.jobs.ledger import Ledger
from corpusmill.jobs.project import Project
from corpusmill.jobs.stage import Stage
from corpusmill.stages.clean import checksum, part_mb


def ngrams_file(paths: Paths, column: str) -> Path:
    return paths.work("eval_ngrams", column, suffix=".npy")


def overlap_file(paths: Paths, source: str, part: str) -> Path:
    return paths.work("overlap", source, part, suffix=".hits")


def signatures_file(paths: Paths, source: str, part: str) -> Path:
    return paths.work("minhash", source, part, suffix=".signatures")


def matches_file(paths: Paths, group: str) -> Path:
    return paths.work("bands", group, suffix=".pairs")


def duplicates_file(paths: Paths, source: str) -> Path:
    return paths.work("dedup", source, suffix=".duplicates")


def band_groups(project: Project) -> list[str]:
    return [f"{number:02}" for number in range(project.config.dedup.band_jobs)]


def _each_part(project: Project, stage: str) -> list[JobId]:
    return [JobId(stage, (source, part)) for source in project.config.sources for part in project.parts(source)]


def _filters(project: Project) -> list[JobId]:
    """The jobs that decide which documents are compared."""
    indexes = [JobId("concatenate", (source,)) for source in project.config.sources]
    return indexes + (_each_part(project, "overlap") if project.config.dedup.decontaminate else [])


def _documents(project: Project) -> int:
    return total(project.ledger("concatenate", name).account(name).kept for name in project.config.sources).documents


def _text_mb(project: Project, job: JobId) -> float:
    """For reading a part's text. The peak follows the largest document, which the part's size bounds."""
    return BASE_MB + 3 * min(part_mb(project, *job.names), 50)


class EvalNgramsStage(Stage):
    name = "eval_ngrams"
    outgrows_memory = True
    libraries = ("regex",)

    def check(self, project: Project) -> None:
        evaluation_files(project)

    def settings(self, project: Project, job: JobId) -> Any:
        files = [[name, checksum(project, path)] for name, path in evaluation_files(project).items()]
        return {"files": files, "ngram": project.config.dedup.decontaminate_ngram}

    def _mb(self, project: Project) -> float:
        packed = {".gz": 4, ".parquet": 4}
        return sum(path.stat().st_size * packed.get(path.suffix, 1) for path in evaluation_files(project).values()) / MB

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
        index = sum(file["size"] for file in project.ledger("eval_ngrams").files.values()) / MB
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
        return _filters(project) + _each_part(project, "minhash")

    def settings(self, project: Project, job: JobId) -> Any:
        dedup = project.config.dedup
        return {"sources": list(project.config.sources), "threshold": dedup.threshold, "jobs": dedup.band_jobs}

    def memory_mb(self, project: Project, job: JobId) -> float:
        keys_mb = _documents(project) * 24 * 32 / project.config.dedup.band_jobs / MB
        return BASE_MB + 3 * min(buffer_mb(project), keys_mb)

    def minutes(self, project: Project, job: JobId) -> float:
        return 2 + _documents(project) / 500_000 / project.config.dedup.band_jobs


class DedupStage(Stage):
    name = "dedup"
    outgrows_memory = True

    def needs(self, project: Project, job: JobId) -> Sequence[JobId]:
        groups = band_groups(project) if project.config.dedup.method == "near" else []
        return _filters(project) + [JobId("bands", (group,)) for group in groups]

    def settings(self, project: Project, job: JobId) -> Any:
        return {"sources": list(project.config.sources), "method": project.config.dedup.method}

    def _matched(self, project: Project) -> int:
        """At least the number of documents that match an earlier one."""
        groups = band_groups(project) if project.config.dedup.method == "near" else []
        return min(_documents(project), sum(project.ledger("bands", group).notes["matched"] for group in groups))

    def memory_mb(self, project: Project, job: JobId) -> float:
        working = 3 * min(buffer_mb(project), _documents(project) * 60 / MB)
        # A sample may come from a huge document.
        return max(BASE_MB + working, min(BASE_MB + 150, project.config.memory_mb)) + self._matched(project) * 20 / MB

    def minutes(self, project: Project, job: JobId) -> float:
        return 2 + _documents(project) / 10_000_000 + self._matched(project) / 1_000_000

    def report(self, project: Project, ledgers: Sequence[Ledger]) -> Mapping[str, Any]:
        (ledger,) = ledgers
        return {
            "dedup": ledger.notes["summary"],
            "sources": {source: {"samples": samples} for source, samples in ledger.notes["samples"].items()},
        }


STAGES: list[Stage] = [EvalNgramsStage(), OverlapStage(), MinhashStage(), BandsStage(), DedupStage()]
