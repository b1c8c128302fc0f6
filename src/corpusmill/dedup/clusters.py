"""Joining verified pairs into clusters that do not chain."""

from array import array
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator
from itertools import groupby
from operator import itemgetter
from pathlib import Path

import numpy as np

from corpusmill.base.text.numbers import Ints
from corpusmill.corpus.arrays import record_chunks
from corpusmill.corpus.spill import PAIR, SortedPairs
from corpusmill.dedup.corpus import ALREADY_USED, NEAR_DUPLICATE, Corpus
from corpusmill.dedup.minhash import STEP_ROWS, SignatureFiles, similar
from corpusmill.dedup.removals import Removals


def join(pairs: Iterable[tuple[int, int]], is_similar: Callable[[int, int], bool]) -> tuple[Ints, Ints]:
    """The rows to remove and the one that each gives way to, from ascending pairs of a row and an earlier one.

    A document goes only if it is similar to one that stays. So where B is a copy of A and C a copy of B, but C is
    unlike A, C stays. Memory is 16 bytes for each removed row.
    """
    removed, winners = array("q"), array("q")

    def standing_for(row: int) -> int:
        place = bisect_left(removed, row)
        return winners[place] if place < len(removed) and removed[place] == row else row

    for row, group in groupby(pairs, itemgetter(0)):
        verified = {other for _, other in group}
        for winner in sorted(set(map(standing_for, verified))):
            if winner in verified or is_similar(row, winner):
                removed.append(row)
                winners.append(winner)
                break
    return np.frombuffer(removed, np.int64), np.frombuffer(winners, np.int64)


def find_near_copies(
    corpus: Corpus, matches: Iterable[Path], threshold: float, removals: Removals, folder: Path, budget: int
) -> None:
    """Enter the near copies in `removals`. `matches` are the files of verified pairs that `bands` wrote."""
    merged = SortedPairs(folder, budget // 2)
    for path in matches:
        for found in record_chunks(path, PAIR, 16 * STEP_ROWS):
            merged.add(found["row"], found["other"])
    files = SignatureFiles(corpus)

    def ascending_pairs() -> Iterator[tuple[int, int]]:
        for found in merged.drain():
            for start in range(0, len(found), STEP_ROWS):
                yield from found[start : start + STEP_ROWS].tolist()

    def is_similar(row: int, other: int) -> bool:
        return bool(similar(files.run(row, 1), files.run(other, 1), threshold)[0])

    rows, winners = join(ascending_pairs(), is_similar)
    for start in range(0, len(rows), STEP_ROWS):
        copies, originals = rows[start : start + STEP_ROWS], winners[start : start + STEP_ROWS]
        removals.add(copies, originals, np.where(originals < corpus.earlier_rows, ALREADY_USED, NEAR_DUPLICATE))
