"""Real corpora, read in place from `../shared`."""

import importlib.util
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
SHARED = ROOT.parent / "shared"


def shared_data(name):
    """A path under `../shared/data`. Skips the test where that folder is absent."""
    if not SHARED.is_dir():
        pytest.skip("needs the real corpora in ../shared, which is absent")
    return SHARED / "data" / name


def shared_tool(name):
    """A module of `../shared/tools`."""
    return load_module(shared_data(f"../tools/{name}.py"))


def load_module(path):
    spec = importlib.util.spec_from_file_location(path.stem, path)
    spec.loader.exec_module(module := importlib.util.module_from_spec(spec))
    return module
