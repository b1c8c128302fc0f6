"""Under `clean.scores`: `score` rates one part by one score."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, cast

from corpusmill.base.paths import JobId
from corpusmill.base.units import BASE_MB, MB
from corpusmill.clean.scores.models import EXTRAS, require_extra
from corpusmill.jobs.project import Project
from corpusmill.jobs.stage import Stage
from corpusmill.stages.clean import FASTTEXT_MB_PER_MB, declared, fetches_of, own_model_files, part_mb, weights_mb
from corpusmill.stages.extract import largest_text
from corpusmill.steps.blocklist import Blocklist
from corpusmill.steps.importing import module_file
from corpusmill.steps.scores import Score, Scores, ScoreSettings, require_scored

_TORCH_MB, _CUDA_MB = 900, 2500
#: Of one document on a slow core, for each megabyte of weights. BERT's 440 MB take a second.
_SECONDS_PER_WEIGHT_MB = 1 / 440
_GPU_SPEEDUP = 30


def scores_of(project: Project, source: str) -> dict[str, Score]:
    return declared(project, source).step(Scores).scores


def score_names(project: Project) -> list[str]:
    """Those of all sources."""
    return list(dict.fromkeys(name for source in project.config.sources for name in scores_of(project, source)))


def score_of(project: Project, job: JobId) -> Score:
    return scores_of(project, job.names[0])[job.names[2]]


def _every_score(project: Project) -> list[tuple[str, Score]]:
    return [entry for source in project.config.sources for entry in scores_of(project, source).items()]


def most_gpus(project: Project) -> int:
    return max((score.gpus for _, score in _every_score(project)), default=0)


def setting_of(name: str) -> str:
    return f"clean.scores.{name}"


def _own_files(name: str, score: Score) -> list[Path]:
    """The user's module or model."""
    if score.function:
        return [module_file(score.function, setting_of(name))]
    return [] if score.field else own_model_files(score, setting_of(name))


def _weights_mb(project: Project, job: JobId) -> float:
    return weights_mb(project, score_of(project, job), setting_of(job.names[2]))


class ScoreStage(Stage):
    """No `read_until`: scores are small and costly.

    Its output is a listing, so that Snakemake leaves the last scores for the next job to take over.
    """

    name = "score"
    wildcards = ("source", "part", "score")
    optional_libraries = tuple(name for _, _, libraries in EXTRAS.values() for name in libraries)
    outgrows_memory = True
    caution = 2
    reused_mb = 33  # The most that glibc allows.

    @property
    def switch(self) -> str:
        return "clean.scores"

    def listing(self, project: Project, job: JobId) -> Path:
        return project.paths.listing(job)

    def is_on(self, project: Project) -> bool:
        return bool(score_names(project))

    def check(self, project: Project) -> None:
        shared = cast(ScoreSettings, project.config.clean)
        require_scored("clean", shared.keep, list(dict.fromkeys([*(shared.scores or ()), *score_names(project)])))
        for name, source in project.config.sources.items():
            if own := cast(ScoreSettings | None, source.clean):
                require_scored(f"sources.{name}.clean", own.keep, list(scores_of(project, name)))
        for name, score in _every_score(project):
            require_extra(setting_of(name), score)
            _own_files(name, score)

    def libraries_of(self, project: Project, job: JobId) -> Sequence[str]:
        kind = score_of(project, job).kind
        return EXTRAS[kind][2] if kind in EXTRAS else ()

    def needs(self, project: Project, job: JobId) -> Sequence[JobId]:
        return [JobId("clean", job.names[:2]), *self.checked_first(project, job)]

    def checked_first(self, project: Project, job: JobId) -> Sequence[JobId]:
        return fetches_of(score_of(project, job))

    def settings(self, project: Project, job: JobId) -> Any:
        source, _, name = job.names

        def compute() -> dict[str, Any]:
            score = score_of(project, job)
            scorer = {
                "kind": score.kind,
                "name": score.field or score.function,
                "files": list(map(project.checksum, _own_files(name, score))),
                "label": score.label,
                "max_tokens": score.max_tokens,
            }
            return {"scorer": scorer, "filters": declared(project, source).filtering_key(project.checksum)}

        return project.remember((self.name, source, name), compute)

    def user_files(self, project: Project, job: JobId) -> Sequence[Path]:
        return [
            *_own_files(job.names[2], score_of(project, job)),
            *declared(project, job.names[0]).step(Blocklist).files,
        ]

    def typical_jobs(self, project: Project) -> Sequence[JobId]:
        sources = project.config.sources
        return [JobId(self.name, (source, "", name)) for source in sources for name in scores_of(project, source)]

    def runs_users_code(self, project: Project) -> bool:
        return any(score.function for _, score in _every_score(project))

    def may_be_slow(self, project: Project) -> bool:
        return any(not score.field for _, score in _every_score(project))

    def _documents(self, project: Project, job: JobId) -> int:
        return project.ledger("extract", *job.names[:2]).account(job.names[0]).read.documents

    def memory_mb(self, project: Project, job: JobId) -> float:
        score, lists = score_of(project, job), declared(project, job.names[0]).step(Blocklist).files
        # The peak follows the largest document, which the part's size bounds.
        text_mb = max(5 * min(part_mb(project, *job.names[:2]), 50), 8 * largest_text(project, *job.names[:2])[0])
        text = min(BASE_MB + text_mb, project.config.memory_mb)
        rows = BASE_MB + self._documents(project, job) * 70 / MB
        own = max(text, rows) + sum(path.stat().st_size for path in lists) / MB / 2
        if score.memory_mb:
            return max(own, score.memory_mb)
        if score.model:
            return own + _TORCH_MB + _CUDA_MB * score.gpus + 2 * _weights_mb(project, job)
        return own + (FASTTEXT_MB_PER_MB * _weights_mb(project, job) if score.fasttext else 0)

    def minutes(self, project: Project, job: JobId) -> float:
        score = score_of(project, job)
        if score.minutes or not score.model:
            return score.minutes or 1 + part_mb(project, *job.names[:2]) / 60
        seconds = self._documents(project, job) * _weights_mb(project, job) * _SECONDS_PER_WEIGHT_MB
        return 2 + seconds / (_GPU_SPEEDUP if score.gpus else score.threads) / 60


STAGES: list[Stage] = [ScoreStage()]
