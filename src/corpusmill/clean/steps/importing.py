"""Finding a user's function. The config check does this too, so nothing heavy is imported here."""

import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from corpusmill.errors import UserError


def check_import_path(path: str) -> str:
    if not re.fullmatch(r"\w+(\.\w+)*[:.]\w+", path):
        raise ValueError(f"{path!r} is not an import path. For `keep` in rules.py, write `rules:keep`.")
    return path


def load_function(path: str, setting: str) -> tuple[Callable[[Any], object], Path]:
    """The function at `module:function`, and its module's file. The working directory is searched too."""
    with _importing(path, setting) as (name, function):
        module = import_module(name)
    if not module.__file__ or not callable(getattr(module, function, None)):
        raise _no_function(path, setting, module.__file__ or name)
    return getattr(module, function), Path(module.__file__)


def module_file(path: str, setting: str) -> Path:
    """The file of a function's module, which is not imported, since it may load a model."""
    with _importing(path, setting) as (name, function):
        if (spec := find_spec(name)) is None:
            raise ModuleNotFoundError(f"No module named {name!r}")
    file = Path(spec.origin or name)
    if not file.is_file() or not re.search(rb"%b|import \*|__getattr__" % function.encode(), file.read_bytes()):
        raise _no_function(path, setting, str(file))
    return file


@contextmanager
def _importing(path: str, setting: str) -> Iterator[tuple[str, str]]:
    name, _, function = path.replace(":", ".").rpartition(".")
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    try:
        yield name, function
    except (Exception, SystemExit) as error:
        raise UserError(
            f"{setting}: importing {name!r} for {path!r} failed with {type(error).__name__}: {error}. "
            "The module must be in the working directory or installed, and must import without an error."
        ) from error


def _no_function(path: str, setting: str, module: str) -> UserError:
    return UserError(
        f"{setting}: {module} has no function {re.split('[:.]', path)[-1]!r}. Correct {path!r}, or rename your "
        "module if another one has its name."
    )
