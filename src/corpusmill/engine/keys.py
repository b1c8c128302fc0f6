"""The settings and versions that decide whether a finished job still counts."""

import os
from collections.abc import Iterable, Mapping
from typing import Any

import orjson

from corpusmill.base.facts import as_json
from corpusmill.base.hashes import fingerprint
from corpusmill.base.versions import version_of
from corpusmill.engine import upgrade
from corpusmill.engine.job import Job
from corpusmill.engine.ledger import Ledger, Recipe
from corpusmill.engine.stage import Stage
from corpusmill.errors import UserError

#: The library versions that the run started with, as JSON. Its jobs inherit the variable.
RUN_VERSIONS = "CORPUSMILL_VERSIONS"
#: The entries of a key that say where this folder lies, and those that it extends.
_PLACES = {"folder": "", "earlier": ""}


def versions_of(libraries: Iterable[str]) -> dict[str, str | None]:
    return {name: version_of(name) for name in libraries}


def _revision(stage: Stage, values: Any) -> int:
    return stage.revision(values) if callable(stage.revision) else stage.revision


def recipe(job: Job) -> Recipe:
    values = job.stage.key(job)
    return Recipe(_revision(job.stage, values), versions_of(job.libraries()), values)


def key_of(settings: Recipe) -> str:
    return fingerprint(as_json(settings))


def is_outdated(stage: Stage, ledger: Ledger) -> bool:
    """Whether this release, with these libraries, may write other bytes than the job did."""
    used = ledger.settings
    return (used.revision, used.libraries) != (_revision(stage, used.values), versions_of(used.libraries))


def has_same_settings(job: Job, ledger: Ledger, ignoring: Mapping[str, str] | None = None) -> bool:
    """Whether the job's key has the values of the ledger's, but for the entries of `ignoring`."""
    then, now = ledger.settings.values, job.stage.key(job)
    if ignoring:
        then, now = then | ignoring, now | ignoring
    return fingerprint(then) == fingerprint(upgrade.key_as_recorded(now, ledger))


def has_only_moved(job: Job, ledger: Ledger) -> bool:
    """Whether the settings are the same but for the places of folders."""
    return has_same_settings(job, ledger, _PLACES)


def has_run_as_set(job: Job) -> bool:
    """Whether the job has finished with today's settings."""
    ledger = job.last_ledger
    return ledger is not None and has_same_settings(job, ledger)


def require_run_versions(libraries: Iterable[str]) -> None:
    """Stop a job that has other libraries than its run, since it would be out of date as soon as it ends."""
    expected = orjson.loads(os.environ.get(RUN_VERSIONS, "{}"))
    for name in libraries:
        if expected.get(name) not in (None, version_of(name)):
            raise UserError(
                f"The job has {name} {version_of(name)}, but the run started with {expected[name]}. After an upgrade, "
                "start the run again. With `--sdm conda`, install the versions that envs/corpusmill.yaml names."
            )
