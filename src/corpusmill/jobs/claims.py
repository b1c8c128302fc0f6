"""The names that a stage may write, said before its jobs are known."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path

#: A path under `output_dir`. Each part is a name, or a test of names.
Claim = tuple[str | Callable[[str], object], ...]


def occupants(folder: Path, claim: Claim) -> Iterator[Path]:
    """Whatever has a claimed name, and any file that stands where a claimed folder has to be."""
    part, *below = claim
    if isinstance(part, str):
        found = [folder / part] if os.path.lexists(folder / part) else []
    else:
        found = sorted(entry for entry in folder.iterdir() if part(entry.name))
    for path in found:
        if below and path.is_dir():
            yield from occupants(path, tuple(below))
        else:
            yield path
