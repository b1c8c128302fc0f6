"""Whether a file that the config names can be read."""

from pathlib import Path


def why_unreadable(path: Path) -> str | None:
    """The rest of a sentence that begins with the path. `None` for a file that opens."""
    try:
        if not path.is_file():
            return "is not a file"
        path.open("rb").close()
    except OSError as error:
        return f"cannot be read ({error.strerror})"
    return None
