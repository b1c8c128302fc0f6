"""The versions of installed libraries."""

from functools import cache


@cache
def version_of(distribution: str) -> str | None:
    from importlib import metadata  # It takes a twentieth of a small job, and many need no version.

    try:
        return metadata.version(distribution)
    except metadata.PackageNotFoundError:
        return None
