"""Unigram's best pieces for many words at once.

It adds the same scores in the same order as `tokenizers`. So it also breaks ties alike, which turn on the last bit.
"""

from itertools import pairwise

import msgspec
import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from tokenizers import models

from corpusmill.base.text.arrays import code_points, count_between, ranks
from corpusmill.base.text.numbers import Ints, offsets_of
from corpusmill.base.text.texts import FlatIds

Points = NDArray[np.uint32]
_CHARACTER_BITS = 21
#: It follows each word, and no piece has it.
_NO_CHARACTER = (1 << _CHARACTER_BITS) - 1
_FREE = _NO_PIECE = -1


class _Model(msgspec.Struct):
    vocab: list[tuple[str, float]]
    unk_id: int | None


class _Trie:
    """The beginnings of all pieces. Each is the slot of a hash table that holds its parent and its last character."""

    def __init__(self, points: Points, offsets: Ints) -> None:
        self._bits = (2 * len(points)).bit_length() - 1
        self.root = 1 << self._bits
        self._keys = np.full(self.root, _FREE, np.int64)
        self.piece_at = np.full(self.root, _NO_PIECE, np.int32)
        lengths = np.diff(offsets)
        pieces, nodes = np.arange(len(lengths)), np.full(len(lengths), self.root)
        for depth in range(lengths.max()):
            goes_on = lengths[pieces] > depth
            pieces = pieces[goes_on]
            nodes = self._insert(nodes[goes_on] << _CHARACTER_BITS | points[offsets[pieces] + depth])
            is_whole = lengths[pieces] == depth + 1
            self.piece_at[nodes[is_whole]] = pieces[is_whole]

    def _first_slots(self, keys: Ints) -> Ints:
        return (keys.view(np.uint64) * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(64 - self._bits)).view(np.int64)

    def _insert(self, keys: Ints) -> Ints:
        slots, pending = self._first_slots(keys), np.arange(len(keys))
        while len(pending):
            claiming = pending[self._keys[slots[pending]] == _FREE]
            self._keys[slots[claiming]] = keys[claiming]
            pending = pending[self._keys[slots[pending]] != keys[pending]]
            slots[pending] = (slots[pending] + 1) % self.root
        return slots

    def children(self, nodes: Ints, points: Points) -> tuple[Ints, Ints]:
        """The places of those nodes that go on with their character, and the nodes that they come to."""
        keys = nodes << _CHARACTER_BITS | points
        slots = self._first_slots(keys)
        found = self._keys.take(slots)
        pending = np.flatnonzero((found != keys) & (found != _FREE))
        while len(pending):
            slots[pending] = following = (slots[pending] + 1) % self.root
            found[pending] = there = self._keys.take(following)
            pending = pending[(there != keys[pending]) & (there != _FREE)]
        places = np.flatnonzero(found == keys)
        return places, slots.take(places)


class Segmenter:
    def __init__(self, model: models.Unigram) -> None:
        described = msgspec.json.decode(model.__getstate__(), type=_Model)
        self._scores = np.array([score for _, score in described.vocab])
        self._unknown = described.unk_id
        self._trie = _Trie(*code_points(pa.array([piece for piece, _ in described.vocab], pa.string())))

    def encode(self, points: Points, offsets: Ints) -> FlatIds:
        """The ids of words as the model sees them. A word that may need the unknown token or bytes gets none."""
        points = np.insert(points, offsets[1:], _NO_CHARACTER)
        offsets = offsets + np.arange(len(offsets))
        starts, ends, pieces = self._matches(points)
        is_single = np.zeros(len(points), np.bool_)
        is_single[starts[ends - starts == 1]] = True
        is_single[starts[pieces == self._unknown]] = False
        is_covered = count_between(is_single, offsets) == np.diff(offsets) - 1

        last = self._best_matches(starts, ends, pieces, offsets)
        is_end, places = np.zeros(len(points), np.bool_), offsets[1:][is_covered] - 1
        while len(places := places[last[places] >= 0]):
            is_end[places] = True
            places = starts[last[places]]
        return pieces[last[is_end]].view(np.uint32), count_between(is_end, offsets)

    def _matches(self, points: Points) -> tuple[Ints, Ints, NDArray[np.int32]]:
        """The start, end and id of every piece that occurs."""
        starts, nodes = np.arange(len(points)), np.full(len(points), self._trie.root)
        found: list[tuple[Ints, Ints, NDArray[np.int32]]] = []
        while len(starts):
            places, nodes = self._trie.children(nodes, points[len(found) :].take(starts))
            starts, pieces = starts.take(places), self._trie.piece_at.take(nodes)
            whole = np.flatnonzero(pieces != _NO_PIECE)
            matched = starts.take(whole)
            found.append((matched, matched + len(found) + 1, pieces.take(whole)))
        all_starts, all_ends, all_pieces = map(np.concatenate, zip(*found, strict=True))
        return all_starts, all_ends, all_pieces

    def _best_matches(self, starts: Ints, ends: Ints, pieces: NDArray[np.int32], offsets: Ints) -> Ints:
        """For each place, the last match on the best path to it, or -1. All words take a step together."""
        steps = ranks(offsets).astype(np.uint16).take(starts)
        order = np.argsort(steps, kind="stable")
        starts, ends, scores = starts.take(order), ends.take(order), self._scores.take(pieces.take(order))
        best, last = np.full(offsets[-1], -np.inf), np.full(offsets[-1], -1)
        best[offsets[:-1]] = 0
        for first, stop in pairwise(offsets_of(np.bincount(steps)).tolist()):
            totals = scores[first:stop] + best.take(starts[first:stop])
            better = (totals > best.take(ends[first:stop])).nonzero()[0]
            reached = ends[first:stop].take(better)
            best[reached], last[reached] = totals.take(better), order[first:stop].take(better)
        return last
