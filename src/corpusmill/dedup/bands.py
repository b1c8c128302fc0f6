"""Finding similar documents by comparing only those whose signatures agree throughout a band."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from corpusmill.base.text.numbers import Flags, Hashes, among, scramble
from corpusmill.corpus.index import KEPT
from corpusmill.corpus.spill import PAIR, Groups, Records, SortedPairs, pairs
from corpusmill.dedup.corpus import Corpus
from corpusmill.dedup.minhash import HASHES, NO_SIGNATURE, STEP_ROWS, SignatureFiles, Signatures, similar


def bands_for(threshold: float) -> list[slice]:
    """The widest bands that still bring together nine in ten pairs at the threshold: 21 of 6 hashes at 0.7."""
    width = max(size for size in range(1, 17) if (1 - threshold**size) ** (HASHES // size) <= 0.1)
    return [slice(start, start + width) for start in range(0, HASHES - width + 1, width)]


def _keys(signatures: Signatures, band: slice) -> Hashes:
    keys = np.full((len(signatures), 2), band.start, np.uint64)
    key = keys[:, 0].copy()
    for hashes in signatures[:, band].T:
        key = key * np.uint64(0x9E3779B97F4A7C15) + hashes
    keys[:, 0] = scramble(key)
    return keys


def _compared(corpus: Corpus) -> Iterator[tuple[int, Flags]]:
    """Runs of corpus rows within one file of signatures: the first row, and which of them are still in."""
    first = 0
    for count in corpus.earlier.values():
        for start in range(0, count, STEP_ROWS):
            yield first + start, np.ones(min(STEP_ROWS, count - start), np.bool_)
        first += count
    yield from _own_rows(corpus)


def _own_rows(corpus: Corpus) -> Iterator[tuple[int, Flags]]:
    for source in corpus.config.signed_sources:
        for start, rows, _ in corpus.chunks(source, STEP_ROWS):
            yield start, rows["verdict"] == KEPT


def similar_pairs(
    corpus: Corpus, bands: Sequence[slice], threshold: float, scratch: Path, budget: int
) -> Iterator[Records]:
    """Verified pairs of a document and an earlier one, in ascending order."""
    files = SignatureFiles(corpus)
    groups = Groups(scratch / "keys", corpus.count * len(bands), budget)
    for start, kept in _compared(corpus):
        signatures = files.run(start, len(kept))
        alive = np.flatnonzero(kept & (signatures.min(axis=1) != NO_SIGNATURE))
        signatures = signatures[alive]
        for band in bands:
            groups.add(_keys(signatures, band), start + alive)

    # Two comparisons for each member keep a crowded bucket linear. Other bands catch what these miss.
    candidates = SortedPairs(scratch / "candidates", budget // 2)
    for repeats in groups.repeats():
        may_go = corpus.have_method(repeats[0], "near")
        later, first, previous = (rows[may_go] for rows in repeats)
        candidates.add(later, first)
        candidates.add(later[previous != first], previous[previous != first])
    for found in candidates.drain():
        for some in np.array_split(found, 1 + len(found) // STEP_ROWS):
            yield some[similar(files.take(some["row"]), files.take(some["other"]), threshold)]


def similar_to(seeds: Signatures, corpus: Corpus, threshold: float) -> Records:
    """Pairs of a row of the corpus, dropped or not, and the number of a seed that it is similar to."""
    usable = np.flatnonzero(seeds.min(axis=1) != NO_SIGNATURE)
    tables = []
    for band in bands_for(threshold):
        keys = _keys(seeds[usable], band)[:, 0]
        tables.append((band, np.sort(keys), usable[np.argsort(keys, kind="stable")]))
    files, found = SignatureFiles(corpus), [np.empty(0, PAIR)]
    for start, kept in _own_rows(corpus) if len(usable) else ():
        signatures = files.run(start, len(kept))
        for band, ascending, numbers in tables:
            keys = _keys(signatures, band)[:, 0]
            places = np.flatnonzero(among(keys, ascending))
            candidates = numbers[ascending.searchsorted(keys[places])]
            verified = similar(signatures[places], seeds[candidates], threshold)
            found.append(pairs(start + places[verified], candidates[verified]))
    return np.unique(np.concatenate(found))
