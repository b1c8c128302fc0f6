"""From a file, a folder or a glob that a user wrote to the files that it means."""

import glob
import os
from collections.abc import Iterator
from pathlib import Path


def root_of(pattern: str) -> tuple[Path, str]:
    """The folder that names start at, and the glob below it; no glob for a folder. A real name outranks a glob."""
    path = Path(pattern).expanduser()
    if path.is_dir():
        return path, ""
    root = path.parent
    while glob.has_magic(str(root)) and not root.is_dir():
        root = root.parent
    return root, str(path.relative_to(root))


def names_one_file(root: Path, below: str) -> bool:
    return bool(below) and (root / below).exists()


def matching_files(root: Path, below: str) -> Iterator[str]:
    """Paths from `root`, for what `root_of` returned. A hidden folder comes as one entry, without its files."""
    matches = [below]
    if below and not names_one_file(root, below):
        matches = sorted(glob.glob(below, root_dir=root, recursive=True))  # noqa: PTH207
    for match in matches:
        yield from _files_under(root, match)


def _files_under(root: Path, relative: str, above: tuple[Path, ...] = ()) -> Iterator[str]:
    """The files under a folder. It follows links, but not in circles."""
    path = root / relative
    if not path.is_dir():
        yield relative
    elif (real := path.resolve()) not in above:
        with os.scandir(path) as entries:
            children = sorted((entry.name, entry.is_dir()) for entry in entries)
        for name, is_folder in children:
            child = f"{relative.rstrip('/')}/{name}" if relative else name
            if is_folder and not name.startswith("."):
                yield from _files_under(root, child, (*above, real))
            else:
                yield child
