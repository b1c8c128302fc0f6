"""A score's distribution over a source, with documents from either side of its thresholds."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import msgspec
import numpy as np
from numpy.typing import NDArray

from corpusmill.base.text.numbers import Flags, Ints
from corpusmill.base.units import number_of
from corpusmill.clean.facts import Excerpt, ScoreBin, ScoreSummary
from corpusmill.clean.samples import PER_VERDICT, excerpts
from corpusmill.clean.scores.keeping import Bounds
from corpusmill.clean.scores.stored import all_records
from corpusmill.clean.steps.scores import Score
from corpusmill.corpus.spill import Records
from corpusmill.errors import UserError

_BINS = 40
#: A threshold that passes a smaller share of the documents is likely a mistake.
_FEW = 0.01


def summary_of(files: Sequence[Path], bounds: Bounds | None, cleaned: Mapping[Path, int]) -> ScoreSummary:
    """The summary of one score. `cleaned` has each part with its number of rows."""
    documents, least, most = 0, math.inf, -math.inf
    for records in all_records(files):
        documents += int(np.count_nonzero(records["seen"]))
        least = float(np.fmin.reduce(records["score"], initial=least))
        most = float(np.fmax.reduce(records["score"], initial=most))
    thresholds = bounds.thresholds if bounds else {}
    if least > most:
        return ScoreSummary(documents, documents, 0, thresholds, [], {})

    steps = np.linspace(0, 1, _BINS + 1 if least < most else 2)
    edges = least * (1 - steps) + most * steps
    counts, sizes, passed = np.zeros(len(edges) - 1, np.int64), np.zeros(len(edges) - 1), 0
    for _, records in _scored(files):
        bins = edges[1:-1].searchsorted(records["score"], "right")
        counts += np.bincount(bins, minlength=len(counts))
        sizes += np.bincount(bins, records["bytes"], len(counts))
        passed += int(bounds.admit(records).sum()) if bounds else len(records)
    columns = (edges[:-1], edges[1:], counts, sizes.astype(np.int64))
    histogram = list(map(ScoreBin, *(column.tolist() for column in columns)))
    missing = documents - int(counts.sum())
    return ScoreSummary(documents, missing, passed, thresholds, histogram, _samples(files, bounds, cleaned))


def _scored(files: Sequence[Path]) -> Iterator[tuple[Ints, Records]]:
    """The records that have a score, with their rows in the source."""
    start = 0
    for records in all_records(files):
        places = np.flatnonzero(~np.isnan(records["score"]))
        yield start + places, records[places]
        start += len(records)


def _sides(records: Records, bounds: Bounds | None) -> dict[str, tuple[Flags, NDArray[np.float64]]]:
    """Each side's documents, and a number that is lowest for those to show."""
    scores = records["score"]
    if not bounds:
        everyone = np.ones(len(scores), np.bool_)
        return {"lowest": (everyone, scores), "highest": (everyone, -scores)}
    distances = np.min([abs(scores - threshold) for threshold in bounds.thresholds.values()], axis=0)
    passed = bounds.admit(records)
    return {"passed": (passed, distances), "failed": (~passed, distances)}


def _samples(files: Sequence[Path], bounds: Bounds | None, cleaned: Mapping[Path, int]) -> dict[str, list[Excerpt]]:
    chosen: defaultdict[str, list[tuple[float, int, int, float]]] = defaultdict(list)
    for rows, records in _scored(files):
        for side, (members, ranks) in _sides(records, bounds).items():
            places = np.flatnonzero(members)
            best = places[np.lexsort((records["id"][places], ranks[places]))[:PER_VERDICT]]
            columns = (ranks, records["id"], rows, records["score"])
            offered = zip(*(column[best].tolist() for column in columns), strict=True)
            chosen[side] = sorted([*chosen[side], *offered])[:PER_VERDICT]
    found = excerpts(cleaned, {row for some in chosen.values() for _, _, row, _ in some})
    return {
        side: [msgspec.structs.replace(found[row], score=score) for _, _, row, score in some]
        for side, some in chosen.items()
    }


def score_warnings(source: str, name: str, score: Score, summary: ScoreSummary) -> Iterator[str]:
    """What to tell the user of a score. Raises where it is of no use at all."""
    place = f"sources.{source}, score {name}"
    if score.field and 0 < summary.documents == summary.missing:
        raise UserError(
            f"{place}: no document has a number in the field {score.field!r}. Correct it, list it in the source's "
            "`keep_fields`, or give the source `scores` of its own under `clean`."
        )
    if summary.missing:
        dropped = ", which `keep` drops" if summary.thresholds else ""
        yield f"{place}: there is none for {number_of(summary.missing, 'document')}{dropped}."
    if summary.histogram and "top" not in summary.thresholds and summary.passed < _FEW * summary.documents:
        yield (
            f"{place}: only {summary.passed:,} of {summary.documents:,} documents pass `keep`. Their scores run from "
            f"{summary.histogram[0].least:g} to {summary.histogram[-1].most:g}."
        )
