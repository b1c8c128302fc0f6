"""Finding a user's filter function. The config check does this too, so nothing heavy is imported here."""

import sys
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any

from corpusmill.base.errors import UserError


def load_filter(path: str) -> tuple[Callable[[Any], object], Path]:
    """The function at `module:function`, and its module's file. The working directory is searched too."""
    name, _, function = path.replace(":", ".").rpartition(".")
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    try:
        module = import_module(name)
    except (Exception, SystemExit) as error:
        raise UserError(
            f"clean.filters: importing {name!r} for {path!r} failed with {type(error).__name__}: {error}. "
            "The module must be in the working directory or installed, and must import without an error."
        ) from error
    if not module.__file__ or not callable(getattr(module, function, None)):
        raise UserError(
            f"clean.filters: {module.__file__ or name} has no function {function!r}. Correct {path!r}, or rename your "
            "module if another one has its name."
        )
    return getattr(module, function), Path(module.__file__)
