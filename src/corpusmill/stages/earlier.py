"""The finished folders that a config extends. They are only read."""

import os
from collections.abc import Iterator
from pathlib import Path

from corpusmill.base.errors import UserError
from corpusmill.base.paths import JobId, Paths
from corpusmill.jobs.history import latest_config
from corpusmill.jobs.keys import has_same_settings
from corpusmill.jobs.ledger import Ledger
from corpusmill.jobs.project import Project
from corpusmill.stages import all_stages


def earlier_runs(project: Project) -> list[Project]:
    """The whole chain, oldest first."""
    return project.remember("earlier runs", lambda: list(_chain(project))[::-1])


def layout_stamps(project: Project) -> list[str]:
    """They change whenever the documents of an earlier folder may have."""
    return [run.ledger("layout").stamp for run in earlier_runs(project)]


def tokenizer_ledger(project: Project) -> Ledger:
    """Of the job that made the tokenizer of the folder that this one extends."""
    last = earlier_runs(project)[-1]
    for stage in ("load_tokenizer", "train_tokenizer"):
        if ledger := Ledger.read_intact(last.paths.ledger(JobId(stage))):
            return ledger
    raise UserError(
        f"`extends`: {last.paths.root} has no tokenizer for this folder to use. Add a token output such as "
        "`megatron: {}` to its config and run that again, or keep to outputs of text here."
    )


def _chain(project: Project) -> Iterator[Project]:
    if not project.config.extends:
        return
    root = Path(project.config.extends).expanduser()
    _refuse_own_folder(project, root)
    run = _finished(root)
    yield run
    while stamps := run.ledger("dedup").settings.values.get("extends"):
        run = _extended_by(run, stamps[-1])
        _refuse_own_folder(project, run.paths.root)
        yield run


def _refuse_own_folder(project: Project, root: Path) -> None:
    if root.resolve() == project.paths.root.resolve():
        raise UserError(
            f"`extends` leads to {root}, which is this config's own `output_dir`. Set `output_dir` to a new folder."
        )


def _finished(root: Path) -> Project:
    paths = Paths(root)
    if not paths.report.is_file():
        raise UserError(
            f"`extends`: {paths.report} is missing. Name the `output_dir` of a run that has finished. Relative paths "
            f"start at {Path.cwd()}."
        )
    saved, layout = latest_config(paths), Ledger.read_intact(paths.ledger(JobId("layout")))
    if not saved or not layout:
        raise UserError(
            f"`extends`: {root} lacks the records under work/ that say which documents it has. Copy work/ along with "
            "it, after `corpusmill tidy` if it is too large, or run its config again."
        )
    run = Project.reopen(saved, output_dir=str(root))
    if not has_same_settings(all_stages()["layout"], run, layout):
        raise UserError(f"`extends`: the latest run in {root} has not finished. Run its config again.")
    return run


def _extended_by(run: Project, stamp: str) -> Project:
    """That run may have started in another directory, and its folders may have moved together since."""
    saved = latest_config(run.paths)
    assert saved
    named, own = os.path.expanduser(str(run.config.extends)), Project.reopen(saved).paths.root  # noqa: PTH111
    for root in (Path(named), Path(os.path.normpath(run.paths.root.absolute() / os.path.relpath(named, own)))):
        layout = Ledger.read_intact(Paths(root).ledger(JobId("layout")))
        if layout and layout.stamp == stamp:
            return _finished(root)
    raise UserError(
        f"`extends`: {run.paths.root} extends {named}, which has moved or has other documents by now. Correct "
        f"`extends` in the config of {run.paths.root} if need be, and run that again."
    )
