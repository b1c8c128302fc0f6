"""The versions of installed libraries."""

from functools import cache
from importlib import metadata


@cache
def version_of(distribution: str) -> str | None:
    try:
        return metadata.version(distribution)
    except metadata.PackageNotFoundError:
        return None
