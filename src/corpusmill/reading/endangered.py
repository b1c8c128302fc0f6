"""Refusing a config whose own inputs lie where the run writes."""

import os
from collections.abc import Collection, Iterator
from functools import cache
from pathlib import Path

from corpusmill.engine.ownership import claims, log_places, work_places
from corpusmill.engine.pool.entries import pool_of
from corpusmill.engine.project import Project
from corpusmill.engine.stage import Lifetime
from corpusmill.errors import UserError
from corpusmill.reading.finding import root_of
from corpusmill.reading.inputs import local_files_of


def refuse_endangered_inputs(project: Project, deliverables: Collection[str]) -> None:
    """Refuse inputs that lie among the work files, or among these deliverables that the run may replace."""
    paths = project.paths
    real_folder = cache(os.path.realpath)

    def real(path: Path) -> str:
        return os.path.realpath(path) if path.is_symlink() else f"{real_folder(path.parent)}/{path.name}"

    places = [*work_places(paths), paths.scratches, *log_places(paths)]
    if pool := pool_of(project):
        _refuse_misplaced_pool(project, pool.root)
        places += (pool.entries(stage.name) for stage in paths.stages_of(Lifetime.CORPUS))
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
    if pool == paths.root.resolve() or pool.is_relative_to(paths.work.resolve()):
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
    for job in project.stand_ins():
        yield from job.stage.user_files(job)


def _refuse_writing_into_sources(project: Project) -> None:
    """Refuse a source that is a whole folder into which the run writes. It would take the results for input."""
    root = project.paths.root
    written = {root.resolve(), *((root / Path(file.pattern).parts[0]).resolve() for _, file in claims(project))}
    written |= {project.paths.work.resolve(), project.paths.logs.resolve()}
    for name, source in project.config.sources.items():
        for folder, below in map(root_of, source.paths):
            if not below and folder.resolve() in written:
                raise UserError(
                    f"sources.{name} reads all of the folder {folder}, and the run would write into it. Name the "
                    "files in `paths`, or set `output_dir` to another folder."
                )
