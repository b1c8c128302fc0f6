"""Refusing a config whose own inputs lie where the run writes."""

import os
from collections.abc import Collection, Iterator
from functools import cache
from pathlib import Path

from corpusmill.base.errors import UserError
from corpusmill.base.paths import CORPUS_STAGES
from corpusmill.jobs.pooling import pool_of
from corpusmill.jobs.project import Project
from corpusmill.reading.finding import root_of
from corpusmill.stages import all_stages
from corpusmill.stages.reading import local_files_of
from corpusmill.workflow.ownership import log_places, work_places


def refuse_endangered_inputs(project: Project, deliverables: Collection[str]) -> None:
    """`deliverables` are the files that the run may replace or remove."""
    paths = project.paths
    real_folder = cache(os.path.realpath)

    def real(path: Path) -> str:
        return os.path.realpath(path) if path.is_symlink() else f"{real_folder(path.parent)}/{path.name}"

    places = [*work_places(paths), paths.scratches, *log_places(paths)]
    if pool := pool_of(project):
        _refuse_misplaced_pool(project, pool.root)
        places += map(pool.entries, CORPUS_STAGES)
    folders = tuple(f"{os.path.realpath(place)}/" for place in places)
    files = {real(paths.root / name) for name in deliverables}
    for file in _inputs(project):
        if (found := real(file)) in files or f"{found}/".startswith(folders):
            raise UserError(
                f"The config reads {file}, but the run would replace or remove that file. Copy it to another place and "
                "name the copy, or set `output_dir` to another folder."
            )
    _refuse_writing_into_sources(project)


def _refuse_misplaced_pool(project: Project, pool: Path) -> None:
    named, paths = project.config.corpus_dir, project.paths
    if pool.exists() and not pool.is_dir():
        raise UserError(f"`corpus_dir` is {named}, which is a file. Name a folder, or a new name for one.")
    if pool == paths.root.resolve() or pool.is_relative_to(paths.work_dir.resolve()):
        raise UserError(f"`corpus_dir` is {named}, where this run keeps its own files. Name a folder beside that.")
    for name, source in project.config.sources.items():
        for folder, below in map(root_of, source.paths):
            reads_all_below = not below or "**" in below
            if (
                reads_all_below
                and pool.is_relative_to(folder.resolve())
                and not pool.is_relative_to(paths.root.resolve())
            ):
                raise UserError(
                    f"sources.{name} reads all below {folder}, and `corpus_dir` lies there. Set it to another folder."
                )


def _inputs(project: Project) -> Iterator[Path]:
    for source in project.config.sources:
        yield from (file.path for file in local_files_of(project, source).files)
    for stage in all_stages().values():
        if stage.is_on(project):
            yield from (file for job in stage.typical_jobs(project) for file in stage.user_files(project, job))


def _refuse_writing_into_sources(project: Project) -> None:
    """The next listing of such a folder would take the results for input."""
    root = project.paths.root
    claims = [claim for stage in all_stages().values() if stage.is_on(project) for claim in stage.claims(project)]
    written = {root.resolve(), *((root / str(first)).resolve() for first, *below in claims if below)}
    written |= {project.paths.work_dir.resolve(), project.paths.logs.resolve()}
    for name, source in project.config.sources.items():
        for folder, below in map(root_of, source.paths):
            if not below and folder.resolve() in written:
                raise UserError(
                    f"sources.{name} reads all of the folder {folder}, and the run would write into it. Name the "
                    "files in `paths`, or set `output_dir` to another folder."
                )
