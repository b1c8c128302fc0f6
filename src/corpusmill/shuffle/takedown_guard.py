"""Stopping a run that would bring back text which a takedown has removed."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from corpusmill.base.units import number_of
from corpusmill.corpus.earlier import earlier_runs
from corpusmill.corpus.index import KEPT, ROW, IndexRows, SourceIndex, bear_marks
from corpusmill.engine.project import Project
from corpusmill.engine.running import RunningJob
from corpusmill.errors import UserError
from corpusmill.shuffle.layout import mixture_of
from corpusmill.shuffle.listed import without_comment
from corpusmill.shuffle.takedown import Takedown, removed_ids, text_lines
from corpusmill.shuffle.takedown_lists import puts_all_back, record_of
from corpusmill.shuffle.takedown_record import TakedownRecord, entry_key, lacking, marks_of

_MOST_IDS_SHOWN, _MOST_LINES_SHOWN = 5, 20


def refuse_returns(
    job: RunningJob, record: TakedownRecord, takedown: Takedown, marks: set[int], moved: Sequence[tuple[str, str]]
) -> None:
    """Stop if text that this folder or an earlier one has removed would be back, or if an id has `moved`."""
    remembered = record.texts.union(*(it.texts for it in _inherited_records(job.project).values()))
    untaken = lacking(remembered, marks)
    returning = takedown.widened(np.empty(0, np.int64), marks_of(untaken)).kept - takedown.kept
    if not returning and not moved:
        return
    findings = [f"{number_of(returning, 'document')} that a takedown has removed would be back."] * bool(returning)
    if moved:
        ids = ", ".join(without_comment(entry) for entry, _ in moved[:_MOST_IDS_SHOWN])
        findings.append(
            f"Under `remove`, {number_of(len(moved), 'id now names', 'ids now name')} other text than before, since an "
            f"id follows a place in a file. Delete those lines ({ids}), once any other folder with this list has its "
            "own `text:` lines on it. The log has them all, each with a line for the text that it names now."
        )
    for entry, line in moved:
        print(f"{without_comment(entry)} now names {line}")
    earlier = record.texts_by_entry()
    lines = {*untaken, *(text for entry, _ in moved for some in earlier[entry_key(entry)] for text in some)}
    raise UserError(
        f"{' '.join(findings)} To keep the text out wherever it lies, add the lines below to {job.config.remove[0]}. "
        f"To put all removed text back on purpose, run once with `remove: []`.{_some_lines(sorted(lines))}"
    )


def guard_earlier_folder(job: RunningJob, earlier: Project, listed: Takedown, marks: set[int]) -> None:
    """Name an extended folder whose shards hold any of these texts. Stop if no entry would take them out there."""
    held = _in_shards(earlier, listed.widened(np.empty(0, np.int64), marks))
    if unlisted := lacking(text_lines(held), marks_of(text_lines(listed.all_rows))):
        raise UserError(
            f"{earlier.paths.root}, which this folder extends, holds copies of {number_of(len(unlisted), 'text')} that "
            f"a takedown removes here. Add these lines to {job.config.remove[0]}, and run that folder again with that "
            f"list:{_some_lines(unlisted)}"
        )
    if len(held):
        job.warn(
            f"{number_of(len(held), 'document to remove is', 'documents to remove are')} in {earlier.paths.root}, "
            "which this run only reads. Name the lists under `remove` in that folder's config too, and run it again."
        )


def _in_shards(folder: Project, takedown: Takedown) -> IndexRows:
    """Those of the documents that a finished folder has drawn and not removed."""
    mixture, found = mixture_of(folder), [np.empty(0, ROW)]
    for source in folder.config.sources:
        for start, rows, places in takedown.chunks(source):
            found.append(rows[np.intersect1d(places, mixture.first_copies(source, start, rows).places)])
    drawn = np.concatenate(found)
    return drawn[~removed_ids(folder.paths).holds(drawn["id"])] if folder.config.remove else drawn


def refuse_removed_text(job: RunningJob, indexes: dict[str, SourceIndex]) -> None:
    """Stop if the folder would take in text that a folder which it extends has removed."""
    for folder, record in _inherited_records(job.project).items():
        marks = np.sort(np.fromiter(marks_of(record.texts), np.uint64))
        chunks = (rows for index in indexes.values() for _, rows in index.chunks())
        found = np.concatenate([rows[(rows["verdict"] == KEPT) & bear_marks(rows, marks)] for rows in chunks])
        if len(found):
            raise UserError(
                f"{number_of(len(found), 'document has', 'documents have')} text that a takedown has removed from "
                f"{folder}. To take it in on purpose, set `remove: []`. To keep it out, name a list with these lines "
                f"under `remove`:{_some_lines(text_lines(found))}"
            )


def _inherited_records(project: Project) -> dict[Path, TakedownRecord]:
    """The records of the earlier folders that have removed any text, by folder."""
    runs = [] if puts_all_back(project) else earlier_runs(project)
    return {run.paths.root: record for run in runs if run.config.remove and (record := record_of(run)).taken}


def _some_lines(lines: Sequence[str]) -> str:
    """The first lines, for the end of an error's message. The job's log gets them all."""
    print(*lines, sep="\n")
    more = [f"and {len(lines) - _MOST_LINES_SHOWN:,} more, which the log has."] * (len(lines) > _MOST_LINES_SHOWN)
    return "\n".join(["", *lines[:_MOST_LINES_SHOWN], *more, ""])
