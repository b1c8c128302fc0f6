"""The finished folders that a config extends. They are only read."""

import os
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path

from corpusmill.base.errors import UserError
from corpusmill.base.paths import JobId, Paths
from corpusmill.jobs.history import latest_config
from corpusmill.jobs.keys import has_same_settings
from corpusmill.jobs.ledger import Ledger
from corpusmill.jobs.project import Project
from corpusmill.stages import all_stages

_VOCABULARY = "tokenizer/tokenizer.json"


def earlier_runs(project: Project) -> list[Project]:
    """The whole chain, oldest first."""
    return project.remember("earlier runs", lambda: list(_chain(project))[::-1])


def layout_stamps(project: Project) -> list[str]:
    """They change whenever the documents of an earlier folder may have."""
    return [run.ledger("layout").stamp for run in earlier_runs(project)]


def takedown_stamps(project: Project) -> list[str]:
    """They change whenever an earlier folder may have removed other documents."""
    return [run.ledger("remove").stamp for run in earlier_runs(project) if run.config.remove]


def runs_with_signed_takedowns(project: Project) -> list[Project]:
    """The earlier folders with a takedown, whose `removed_signatures` fit this folder's signatures."""
    runs = [run for run in earlier_runs(project) if run.config.remove]
    for run in runs:
        place = f"To keep out near copies of the documents that {run.paths.root} has removed"
        if run.paths.name_of(run.paths.removed_signatures) not in run.ledger("remove").files:
            raise UserError(f"{place}, run its config once with `--forcerun lookup`.")
        if (ngram := run.config.dedup.ngram) != project.config.dedup.ngram:
            raise UserError(f"{place}, set `dedup.ngram` to {ngram}, as it is there.")
    return runs


def _builder_ledger(run: Project) -> Ledger | None:
    ledgers = (Ledger.read_intact(run.paths.ledger(JobId(stage))) for stage in ("load_tokenizer", "train_tokenizer"))
    return next(filter(None, ledgers), None)


def tokenizer_ledger(project: Project) -> Ledger:
    """Of the job that made the tokenizer of the folder that this one extends."""
    last = earlier_runs(project)[-1]
    if ledger := _builder_ledger(last):
        _require_one_vocabulary(earlier_runs(project))
        return ledger
    raise UserError(
        f"`extends`: {last.paths.root} has no tokenizer for this folder to use. Add a token output such as "
        "`megatron: {}` to its config and run that again, or keep to outputs of text here."
    )


def _require_one_vocabulary(runs: Sequence[Project]) -> None:
    ledgers = [(run, ledger) for run in runs if (ledger := _builder_ledger(run))]
    for (run, its), (later, theirs) in pairwise(ledgers):
        if its.files[_VOCABULARY].sha256 != theirs.files[_VOCABULARY].sha256:
            raise UserError(
                f"`extends`: {run.paths.root} has another tokenizer now than {later.paths.root}, which extends it, so "
                f"their tokens cannot be trained on together. Run the config of {later.paths.root} again, and then "
                "that of each later folder."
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
    for index in map(paths.index, run.config.sources):
        if not index.exists():
            raise UserError(
                f"`extends`: {index}, which says which documents {root} has, is missing or links into a pool that has "
                f"moved. Correct `corpus_dir` in the config of {root} if need be, and run that again."
            )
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
