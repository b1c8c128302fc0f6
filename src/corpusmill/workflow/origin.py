"""Which config an output folder was built from, so that a forgotten `--configfile` does not replace the corpus."""

import shlex
from contextlib import suppress
from dataclasses import dataclass

import msgspec
import orjson

from corpusmill.engine.project import Project
from corpusmill.engine.records import latest_config
from corpusmill.errors import UserError

DEFAULT_FILE = "config/config.yaml"


@dataclass(frozen=True)
class ConfigOrigin:
    #: From the working directory.
    config_files: list[str]
    #: The user named none.
    is_default: bool = False


def record_origin(project: Project, origin: ConfigOrigin) -> None:
    path, record = project.paths.last_run, msgspec.json.encode(origin) + b"\n"
    if not path.exists() or path.read_bytes() != record:
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(record)


def refuse_forgotten_config(project: Project, origin: ConfigOrigin) -> None:
    paths = project.paths
    if not origin.is_default or latest_config(paths) == project.frozen_path:
        return
    try:
        files = msgspec.json.decode(paths.last_run.read_bytes(), type=ConfigOrigin).config_files
        is_other = files != origin.config_files
    except (OSError, ValueError):
        files, is_other = [], _has_other_sources(project)
    if is_other:
        last = f"`--configfile {shlex.join(files)}`" if files else "the `--configfile` or `--config` that built it"
        raise UserError(
            f"{paths.root} was built from another config, and this run would replace it by the results of "
            f"{DEFAULT_FILE}. To go on with that folder, add {last}. To replace it, add `--configfile {DEFAULT_FILE}`. "
            "To keep both, set another `output_dir`."
        )


def _has_other_sources(project: Project) -> bool:
    """Whether a folder that does not say where its config came from has none of this config's inputs."""
    with suppress(OSError, ValueError, KeyError, UserError):
        if saved := latest_config(project.paths):
            return _inputs(Project.reopen(saved, project.stages)).isdisjoint(_inputs(project))
        return set(orjson.loads(project.paths.report.read_bytes())["sources"]) != set(project.config.sources)
    return False


def _inputs(project: Project) -> set[str]:
    """What the sources read. An edit rarely changes that for every source at once."""
    return {repr([source.paths, source.remote_input]) for source in project.config.sources.values()}
