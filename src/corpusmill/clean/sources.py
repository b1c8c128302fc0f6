"""The cleaning of each source of a project, and the models that it names."""

from pathlib import Path
from typing import Any, TypeVar

from corpusmill.base.units import MB
from corpusmill.clean.cleaning import Cleaning
from corpusmill.clean.scores.models import HubModel, as_score, hub_model, local_files
from corpusmill.clean.steps.language import Language
from corpusmill.clean.steps.scores import Score, Scores
from corpusmill.clean.steps.step import Step
from corpusmill.engine.job import Job
from corpusmill.engine.project import Project

#: The memory of a loaded fastText model, for each megabyte of its file.
FASTTEXT_MB_PER_MB = 1.2
S = TypeVar("S", bound=Step[Any])


def new_cleaning(project: Project, source: str) -> Cleaning:
    """The source's steps for one job. They keep counts, so each job gets its own."""
    return Cleaning(source, project.config.clean, project.config.sources[source], project.paths.file("fetch_gpt2"))


def cleaning_of(project: Project, source: str) -> Cleaning:
    """The source's steps, for their settings alone."""
    return project.remember(("cleaning", source), lambda: new_cleaning(project, source))


def step_of(job: Job, kind: type[S]) -> S:
    """One step of the job's source, for its settings."""
    return cleaning_of(job.project, job.source).step(kind)


def scores_of(project: Project, source: str) -> dict[str, Score]:
    return cleaning_of(project, source).step(Scores).scores


def score_names(project: Project) -> list[str]:
    """The names of the scores of all sources."""
    return list(dict.fromkeys(name for source in project.config.sources for name in scores_of(project, source)))


def language_model_of(project: Project, source: str) -> Score | None:
    model = cleaning_of(project, source).step(Language).settings.language_model
    return as_score(model) if model else None


def hub_models(project: Project) -> dict[str, HubModel]:
    sources = project.config.sources
    named = [it for name in sources for it in (*scores_of(project, name).values(), language_model_of(project, name))]
    return {model.name: model for score in named if score and (model := hub_model(score))}


def fetches_of(project: Project, score: Score | None) -> list[Job]:
    """The job that gets its model, if that is on the Hub."""
    model = hub_model(score) if score else None
    return [project.job("fetch_model", model=model.name)] if model else []


def model_file(project: Project, score: Score) -> Path:
    """A fastText model's file, or a classifier's folder."""
    if not (model := hub_model(score)):
        return Path(score.origin).expanduser()
    return project.job("fetch_model", model=model.name).file("file", name=Path(model.file).name)


def own_model_files(score: Score | None, setting: str) -> list[Path]:
    return local_files(score, setting) if score and not hub_model(score) else []


def weights_mb(project: Project, score: Score, setting: str) -> float:
    fetched = (file.size for job in fetches_of(project, score) for file in job.ledger.files.values())
    return (sum(fetched) + sum(file.stat().st_size for file in own_model_files(score, setting))) / MB
