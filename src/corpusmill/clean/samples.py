"""A few documents for each verdict, for people to read."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa

from corpusmill.base.text.arrays import flat
from corpusmill.base.text.numbers import Flags
from corpusmill.clean.facts import EXCERPT_CHARS, Excerpt
from corpusmill.corpus.index import IndexRows
from corpusmill.corpus.parts import part_groups

PER_VERDICT = 5


class Sampler:
    """Takes the documents with the smallest ids: a random choice that is the same for every part size."""

    def __init__(self) -> None:
        self._chosen: defaultdict[int, list[tuple[int, int]]] = defaultdict(list)

    def offer(self, start: int, rows: IndexRows, quotable: Flags | bool = True) -> None:
        for verdict in np.flatnonzero(np.bincount(rows["verdict"])).tolist():
            places = np.flatnonzero((rows["verdict"] == verdict) & quotable)
            ids = rows["id"][places, 0]
            best = np.argsort(ids)[:PER_VERDICT]
            offered = zip(ids[best].tolist(), (start + places[best]).tolist(), strict=True)
            self._chosen[verdict] = sorted([*self._chosen[verdict], *offered])[:PER_VERDICT]

    def samples(
        self, files: Mapping[Path, int], reasons: Sequence[str], wanted: Collection[str]
    ) -> dict[str, list[Excerpt]]:
        """The samples of the `wanted` reasons, where `reasons` names the verdicts."""
        chosen = {reasons[verdict]: pairs for verdict, pairs in self._chosen.items() if reasons[verdict] in wanted}
        found = excerpts(files, [row for pairs in chosen.values() for _, row in pairs])
        return {reason: [found[row] for _, row in chosen[reason]] for reason in sorted(chosen) if chosen[reason]}


def excerpts(files: Mapping[Path, int], rows: Collection[int]) -> dict[int, Excerpt]:
    """Documents by their row in a source's index, where `files` has each cleaned part with its number of rows."""
    found: dict[int, Excerpt] = {}
    start = 0
    for file, size in files.items():
        if wanted := [row - start for row in rows if start <= row < start + size]:
            found |= {start + row: excerpt for row, excerpt in _excerpts_of(file, wanted).items()}
        start += size
    return found


def _excerpts_of(file: Path, rows: Collection[int]) -> dict[int, Excerpt]:
    found: dict[int, Excerpt] = {}
    for group in part_groups(file):
        if wanted := [row for row in rows if row in group.rows]:
            batch = group.read(["id", "file", "position", "title", "text"])
            found |= {row: _excerpt(batch.slice(row - group.rows.start, 1)) for row in wanted}
            del batch
    return found


def _excerpt(row: pa.RecordBatch) -> Excerpt:
    (fields,) = row.drop_columns("text").to_pylist()
    data, _ = flat(row["text"])
    text = str(data[: 4 * EXCERPT_CHARS].data, "utf-8", "ignore")[:EXCERPT_CHARS]
    return Excerpt(fields["id"].hex(), fields["file"], fields["position"], fields["title"], text)
