"""The hashes that decide whether a finished job still counts."""

from functools import cache
from importlib import metadata
from typing import Any

import orjson
import xxhash

from corpusmill.jobs.project import Project
from corpusmill.jobs.stage import Stage
from corpusmill.paths import JobId


def fingerprint(value: Any) -> str:
    return xxhash.xxh3_64_hexdigest(orjson.dumps(value, option=orjson.OPT_SORT_KEYS))


@cache
def version_of(distribution: str) -> str | None:
    try:
        return metadata.version(distribution)
    except metadata.PackageNotFoundError:
        return None


def recipe(stage: Stage, project: Project, job: JobId) -> dict[str, Any]:
    return {
        "revision": stage.revision,
        "libraries": {name: version_of(name) for name in stage.libraries},
        "values": stage.settings(project, job),
    }
