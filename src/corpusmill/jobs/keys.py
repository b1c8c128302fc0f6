"""The settings and versions that decide whether a finished job still counts."""

import os
from collections.abc import Iterable
from typing import Any

import orjson

from corpusmill.base.errors import UserError
from corpusmill.base.facts import as_json
from corpusmill.base.hashes import fingerprint
from corpusmill.base.paths import JobId
from corpusmill.base.released import LATER_IN_KEYS
from corpusmill.base.versions import version_of
from corpusmill.jobs.ledger import Ledger, Recipe
from corpusmill.jobs.project import Project
from corpusmill.jobs.stage import Stage

#: The library versions that the run started with, as JSON. Its jobs inherit the variable.
RUN_VERSIONS = "CORPUSMILL_VERSIONS"


def recipe(stage: Stage, project: Project, job: JobId) -> Recipe:
    versions = stage.library_versions(*stage.libraries_of(project, job))
    settings = stage.settings(project, job)
    return Recipe(stage.revision_for(settings), versions, settings)


def key_of(settings: Recipe) -> str:
    return fingerprint(as_json(settings))


def has_same_settings(stage: Stage, project: Project, ledger: Ledger) -> bool:
    return are_same(ledger.settings.values, stage.settings(project, JobId.parse(ledger.job)))


def has_only_moved(stage: Stage, project: Project, ledger: Ledger) -> bool:
    """Whether the settings are the same but for the places of folders."""
    if not stage.names_its_folder:
        return False
    places = {"folder": "", "earlier": ""}
    return are_same((ledger.settings.values or {}) | places, stage.settings(project, JobId.parse(ledger.job)) | places)


def are_same(then: Any, now: Any) -> bool:
    known = fingerprint(then)
    return known == fingerprint(now) or known == fingerprint(_without_later_entries(now, then))


def _without_later_entries(now: Any, then: Any) -> Any:
    """Without those that `then` lacks."""
    if not (isinstance(now, dict) and isinstance(then, dict)):
        return now
    names = (name for name in now if name in then or name not in LATER_IN_KEYS)
    return {name: _without_later_entries(now[name], then.get(name)) for name in names}


def require_run_versions(libraries: Iterable[str]) -> None:
    """A job with other libraries than its run would be out of date as soon as it ends."""
    expected = orjson.loads(os.environ.get(RUN_VERSIONS, "{}"))
    for name in libraries:
        if expected.get(name) not in (None, version_of(name)):
            raise UserError(
                f"The job has {name} {version_of(name)}, but the run started with {expected[name]}. After an upgrade, "
                "start the run again. With `--sdm conda`, install the versions that envs/corpusmill.yaml names."
            )
