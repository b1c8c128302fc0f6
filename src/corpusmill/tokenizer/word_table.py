"""A dictionary from words to their ids, which NumPy can ask about a whole batch."""

from array import array
from collections.abc import Callable

import numpy as np
from xxhash import xxh3_128_digest

from corpusmill.base.text.numbers import Hashes, Ints, offsets_of
from corpusmill.base.text.texts import FlatIds, Texts

#: A table that holds more of either starts afresh. It then has 60 MB.
MOST_WORDS, _MOST_IDS = 600_000, 6_000_000
#: A table has four slots for each word until it has so many.
_ROOMY_SLOTS = 1 << 19
#: The columns of a slot: the halves of a word's key, and where its ids start and how many they are.
_LOW, _HIGH, _START, _COUNT = range(4)
_HASHED_FROM = 16
#: By a word's length: the masks that leave its bytes of two 64-bit numbers.
_MASKS = np.frombuffer(b"".join((b"\xff" * size).ljust(16, b"\0") for size in range(_HASHED_FROM + 1)), "<u8")


def _keys_of(words: Texts) -> tuple[Hashes, Hashes]:
    """Two numbers for each word, of which the second is not 0. They hold its bytes and its length, or else its hash."""
    data, starts = words.data.tobytes(), words.offsets[:-1]
    lengths = np.minimum(np.diff(words.offsets), _HASHED_FROM)
    at_any_byte = np.ndarray(len(data), "V16", data + bytes(16), strides=(1,))
    keys = at_any_byte[starts].view("<u8").reshape(-1, 2) & _MASKS.reshape(-1, 2).take(lengths, axis=0)
    long = np.flatnonzero(lengths == _HASHED_FROM)
    spans = zip(starts[long].tolist(), words.offsets[long + 1].tolist(), strict=True)
    keys[long] = np.frombuffer(b"".join([xxh3_128_digest(data[a:b]) for a, b in spans]), "<u8").reshape(-1, 2)
    return keys[:, 0], keys[:, 1] | lengths.view(np.uint64) << np.uint64(56)


class WordTable:
    def __init__(self, encode_new: Callable[[Texts], FlatIds]) -> None:
        self._encode_new = encode_new
        self._slots, self._words, self._ids = np.zeros((2, 4), np.uint64), 0, array("I")

    def ids_of(self, words: Texts) -> FlatIds:
        """The ids of words that are not empty."""
        if self._words > MOST_WORDS or len(self._ids) > _MOST_IDS:
            self._slots.fill(0)
            self._words, self._ids = 0, array("I")
        low, high = _keys_of(words)
        found = self._slots.take(self._first_slots(low, high), axis=0)
        missed = np.flatnonzero((found[:, _LOW] != low) | (found[:, _HIGH] != high))
        self._make_room(self._words + len(missed))
        slots, new = self._find_or_claim(low[missed], high[missed])
        self._learn(words.take(missed[new]), slots[new])
        found[missed] = self._slots.take(slots, axis=0)

        starts, counts = found[:, _START].view(np.int64), found[:, _COUNT].astype(np.int64)
        ends = offsets_of(counts)
        places = np.repeat(starts - ends[:-1], counts) + np.arange(ends[-1])
        return np.frombuffer(self._ids, np.uint32).take(places), counts

    def _make_room(self, words: int) -> None:
        if (wanted := max(min(4 * words, _ROOMY_SLOTS), words + words // 4)) >= len(self._slots):
            rows = self._slots[self._slots[:, _HIGH] != 0]
            self._slots = np.zeros((1 << wanted.bit_length(), 4), np.uint64)
            slots, _ = self._find_or_claim(rows[:, _LOW], rows[:, _HIGH])
            self._slots[slots] = rows

    def _first_slots(self, low: Hashes, high: Hashes) -> Ints:
        mixed = (low ^ high * np.uint64(0xBF58476D1CE4E5B9)) * np.uint64(0x9E3779B97F4A7C15)
        return (mixed >> np.uint64(65 - len(self._slots).bit_length())).view(np.int64)

    def _find_or_claim(self, low: Hashes, high: Hashes) -> tuple[Ints, Ints]:
        """Each key's slot, which is the next that is its own or free, and the places of the keys that took one."""
        table, slots = self._slots, self._first_slots(low, high)
        pending, new = np.arange(len(slots)), [np.empty(0, np.int64)]
        while len(pending):
            claiming = pending[table[slots[pending], _HIGH] == 0]
            table[slots[claiming], _START] = claiming  # Of those that want one slot, the last gets it.
            new.append(winners := claiming[table[slots[claiming], _START].view(np.int64) == claiming])
            table[slots[winners], _LOW], table[slots[winners], _HIGH] = low[winners], high[winners]
            there = table.take(slots[pending], axis=0)
            pending = pending[(there[:, _LOW] != low[pending]) | (there[:, _HIGH] != high[pending])]
            slots[pending] = (slots[pending] + 1) & (len(table) - 1)
        return slots, np.concatenate(new)

    def _learn(self, words: Texts, slots: Ints) -> None:
        ids, counts = self._encode_new(words)
        self._slots[slots, _START], self._slots[slots, _COUNT] = len(self._ids) + offsets_of(counts)[:-1], counts
        self._ids.frombytes(ids.tobytes())
        self._words += len(words)
