"""A few documents for each verdict, for people to read."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import accumulate
from typing import Any

import numpy as np
import pyarrow.compute as pc
import pyarrow.parquet as pq

from corpusmill.base.paths import Paths
from corpusmill.corpus.index import IndexRows

PER_VERDICT = 5
EXCERPT_CHARS = 600

Excerpt = dict[str, Any]


class Sampler:
    """Takes the documents with the smallest ids: a random choice that is the same for every part size."""

    def __init__(self) -> None:
        self._chosen: defaultdict[int, list[tuple[int, int]]] = defaultdict(list)

    def offer(self, start: int, rows: IndexRows) -> None:
        for verdict in np.flatnonzero(np.bincount(rows["verdict"])).tolist():
            places = np.flatnonzero(rows["verdict"] == verdict)
            ids = rows["id"][places, 0]
            best = np.argsort(ids)[:PER_VERDICT]
            offered = zip(ids[best].tolist(), (start + places[best]).tolist(), strict=True)
            self._chosen[verdict] = sorted([*self._chosen[verdict], *offered])[:PER_VERDICT]

    def samples(
        self, paths: Paths, source: str, parts: Mapping[str, int], reasons: Sequence[str], wanted: Collection[str]
    ) -> dict[str, list[Excerpt]]:
        """The samples of the `wanted` reasons, where `reasons` names the verdicts."""
        chosen = {reasons[verdict]: pairs for verdict, pairs in self._chosen.items() if reasons[verdict] in wanted}
        found = excerpts(paths, source, parts, [row for pairs in chosen.values() for _, row in pairs])
        return {reason: [found[row] for _, row in chosen[reason]] for reason in sorted(chosen)}


def _grouped(sizes: Sequence[int], rows: Collection[int]) -> Iterator[tuple[int, int, list[int]]]:
    """For consecutive spans of `sizes`: each span that holds some of `rows`, its first row, and their places in it."""
    starts = [0, *accumulate(sizes)]
    spans = defaultdict(list)
    for row in sorted(rows):
        spans[bisect_right(starts, row) - 1].append(row)
    return ((span, starts[span], [row - starts[span] for row in held]) for span, held in spans.items())


def excerpts(paths: Paths, source: str, parts: Mapping[str, int], rows: Collection[int]) -> dict[int, Excerpt]:
    """Documents by their row in the source's index, where `parts` gives each part's number of rows."""
    found = {}
    for part, part_start, in_part in _grouped(list(parts.values()), rows):
        with pq.ParquetFile(paths.part("clean", source, list(parts)[part]), pre_buffer=False) as file:
            sizes = [file.metadata.row_group(group).num_rows for group in range(file.num_row_groups)]
            for group, group_start, places in _grouped(sizes, in_part):
                table = file.read_row_group(group, ["id", "file", "position", "title", "text"], use_threads=False)
                for place in places:
                    row = table.slice(place, 1)
                    text = pc.utf8_slice_codeunits(row["text"], 0, EXCERPT_CHARS)[0].as_py()
                    (excerpt,) = row.drop_columns("text").to_pylist()
                    found[part_start + group_start + place] = excerpt | {"id": excerpt["id"].hex(), "text": text}
                del table, row
    return found
