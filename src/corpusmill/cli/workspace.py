"""Finding the config and the output folder that a command is about."""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from copy import deepcopy
from pathlib import Path
from typing import Any

from corpusmill import snakefile
from corpusmill.config import Config
from corpusmill.config.files import read_file
from corpusmill.config.layers import with_last_choice
from corpusmill.config.loading import check_config
from corpusmill.config.public import storable_settings
from corpusmill.engine.project import Project
from corpusmill.engine.records import latest_config
from corpusmill.errors import UserError
from corpusmill.pipeline import STAGES, open_project, paths_in
from corpusmill.workflow.mill import default_config, require_default_config

HOME = Path(snakefile()).parent


def read_config(files: Sequence[Path]) -> dict[str, Any]:
    """The files merged as Snakemake merges them; without any, the config that a plain `snakemake` would use."""
    merged: dict[str, Any] = {}
    layers = list(map(read_file, files or [Path(default_config(HOME))]))
    for layer in layers:
        _merge(merged, deepcopy(layer))
    return dict(with_last_choice(merged, layers, {}))


def _merge(config: dict[str, Any], addition: Mapping[str, Any]) -> None:
    for key, value in addition.items():
        if isinstance(value, Mapping) and isinstance(config.get(key), dict):
            _merge(config[key], value)
        else:
            config[key] = value


def configured(files: Sequence[Path], output_dir: Path | None = None) -> Project:
    written = read_config(files or [require_default_config(HOME)]) | (
        {"output_dir": str(output_dir)} if output_dir else {}
    )
    return open_project(check_config(written, " and ".join(map(str, files)) or "config/config.yaml"))


def output_folder(files: Sequence[Path], output_dir: Path | None = None) -> Path:
    """The config's `output_dir`. No more is read, so that a half-edited config does not hide a finished run."""
    return output_dir or at_home(str(read_config(files).get("output_dir", "results")))


def at_home(path: str) -> Path:
    """The path with its home folder spelt out. An unknown user is left for the config's check to report."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


def latest_run(root: Path, since: float = 0) -> Project | None:
    """The folder with the config that its last run started with, if one started after the time `since`."""
    saved = latest_config(paths_in(root))
    return Project.reopen(saved, STAGES, output_dir=str(root)) if saved and saved.stat().st_mtime >= since else None


def require_run(root: Path) -> Project:
    if project := latest_run(root):
        return project
    raise UserError(
        f"No run has started in {root}. Name the folder with --output-dir, or its config with --configfile."
    )


def _stored(project: Project) -> Config:
    return Config.restored(storable_settings(project.config.given()))


def edit_notice(latest: Project) -> list[str]:
    """A line for when a plain `snakemake` would use other settings than the latest run did."""
    file = Path("config", "config.yaml")
    with suppress(UserError):
        if not file.exists() or _stored(configured([file], latest.paths.root)) == _stored(latest):
            return []
    return [
        f"That run's settings differ from {file}. `corpusmill status --configfile {file}` shows what is left for it."
    ]
