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
_DECODED_TOGETHER = 10_000


class _Model(msgspec.Struct):
    vocab: list[msgspec.Raw]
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


def _contents(model: models.Unigram) -> tuple[pa.Array, NDArray[np.float64], int | None]:
    """The pieces, their scores, and the unknown token's id. Few of them are Python objects at a time."""
    described = msgspec.json.decode(model.__getstate__(), type=_Model)
    pieces, scores = [], []
    for start in range(0, len(described.vocab), _DECODED_TOGETHER):
        some = msgspec.json.decode(msgspec.json.encode(described.vocab[start : start + _DECODED_TOGETHER]))
        pieces.append(pa.array([piece for piece, _ in some], pa.string()))
        scores.append(np.array([score for _, score in some], np.float64))
    return pa.concat_arrays(pieces), np.concatenate(scores), described.unk_id


class Segmenter:
    def __init__(self, model: models.Unigram) -> None:
        pieces, self._scores, self._unknown = _contents(model)
        self._trie = _Trie(*code_points(pieces))

    def encode(self, points: Points, offsets: Ints) -> FlatIds:
        """The ids of words whose characters are all pieces. A word that spells the unknown token gets none."""
        points = np.insert(points, offsets[1:], _NO_CHARACTER)
        offsets = offsets + np.arange(len(offsets))
        starts, ends, pieces = self._matches(points)
        spelling_unknown = offsets.searchsorted(starts[pieces == self._unknown], "right") - 1
        last = self._best_matches(starts, ends, pieces, offsets)
        is_end, places = np.zeros(len(points), np.bool_), np.delete(offsets[1:], spelling_unknown) - 1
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
