"""`fetch_model` gets the models on the Hub that `clean.scores` and `clean.language_model` name."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from corpusmill.base.paths import JobId
from corpusmill.clean.facts import FetchModelFacts
from corpusmill.clean.scores.models import HubModel, hub_model
from corpusmill.jobs.ledger import Ledger
from corpusmill.jobs.project import Project
from corpusmill.jobs.stage import Stage
from corpusmill.stages.clean import language_model_of
from corpusmill.stages.scores import scores_of


def hub_models(project: Project) -> dict[str, HubModel]:
    sources = project.config.sources
    named = [it for name in sources for it in (*scores_of(project, name).values(), language_model_of(project, name))]
    return {model.name: model for score in named if score and (model := hub_model(score))}


class FetchModelStage(Stage):
    """Workers need no network, so this runs on the submitting host.

    No `read_until`: a model may change on the Hub.
    """

    name = "fetch_model"
    wildcards = ("model",)

    @property
    def switch(self) -> str:
        return "clean.scores"

    def listing(self, project: Project, job: JobId) -> Path:
        return project.paths.listing(job)

    def is_on(self, project: Project) -> bool:
        return bool(hub_models(project))

    def settings(self, project: Project, job: JobId) -> Any:
        model = hub_models(project).get(job.names[0])
        return model._asdict() if model else {}

    def report(self, project: Project, ledgers: Sequence[Ledger]) -> Mapping[str, Any]:
        commits = {ledger.settings.values["repository"]: ledger.facts(FetchModelFacts).commit for ledger in ledgers}
        return {"models": commits}


STAGES: list[Stage] = [FetchModelStage()]
