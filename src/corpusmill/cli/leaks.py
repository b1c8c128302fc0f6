"""Counting the documents that one finished folder holds out and another trains on. They are known by their text."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np

from corpusmill.base.text.numbers import Hashes, found_in, gathered
from corpusmill.cli.workspace import latest_run
from corpusmill.corpus.index import all_marks
from corpusmill.dedup.indexes import index_of
from corpusmill.engine.keys import has_run_as_set
from corpusmill.engine.project import Project
from corpusmill.errors import UserError
from corpusmill.shuffle.held_out import drawn_rows
from corpusmill.shuffle.layout import mixture_of
from corpusmill.shuffle.takedown import removed_ids

#: Held-out documents in memory at a time. Each such batch costs one pass over the other folder's index.
_BATCH = 1_000_000


def leaks_between(folders: Sequence[Path]) -> list[list[int | None]]:
    """For each folder, how many of its held-out documents each folder trains on. `None` where records are lacking."""
    runs = list(map(_finished_run, folders))
    return [[_count(holder, trainer) if holder and trainer else None for trainer in runs] for holder in runs]


def _finished_run(folder: Path) -> Project | None:
    """The run that wrote the folder's report, if `work/` has it. A later one may have started with another config."""
    try:
        run = latest_run(folder)
        return run if run and has_run_as_set(run.job("layout")) else None
    except (FileNotFoundError, UserError):
        return None


def _count(holder: Project, trainer: Project) -> int | None:
    batches = map(np.concatenate, gathered(filter(len, _keys(holder, trained=False)), _BATCH))
    try:
        return sum(_count_among(batch, _keys(trainer, trained=True)) for batch in batches)
    except FileNotFoundError:  # A copy may lack the indexes, which under `corpus_dir` are links into the pool.
        return None


def _keys(run: Project, *, trained: bool) -> Iterator[Hashes]:
    """A row of hashes for each document in the training shards, or else in the held-out ones."""
    mixture = mixture_of(run)
    removed = removed_ids(run.paths) if run.config.remove else None
    for source in run.config.sources:
        for rows in drawn_rows(mixture, index_of(run, source), trained=trained):
            yield all_marks(rows[~removed.holds(rows["id"])] if removed else rows)


def _count_among(documents: Hashes, others: Iterable[Hashes]) -> int:
    """How many of these documents share a hash with one of the others."""
    ascending = np.unique(documents)
    return int(found_in(ascending, others)[ascending.searchsorted(documents)].any(axis=1).sum())
