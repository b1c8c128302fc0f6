"""BPE through `gigatoken`, some 50 times as fast as the reference."""

import unicodedata

import gigatoken
import numpy as np
import psutil
from numpy.typing import NDArray
from tokenizers import Regex, normalizers

from corpusmill.text.texts import FlatIds, Texts, lengths_of
from corpusmill.tokenizer.reference import Backend, Reference, whole_characters

#: gigatoken remembers every word that it meets and has no limit, so it is replaced once the process grew this much.
CACHE_BYTES = 60_000_000


class Gigatoken(Backend):
    name = "gigatoken"
    batch_bytes = 1_000_000
    memory_per_byte = 35

    def __init__(self, reference: Reference, definition: bytes) -> None:
        """`definition` is the tokenizer without its special tokens, and without an NFC normalizer."""
        self.reference = reference
        self._definition = definition
        self._needs_nfc = isinstance(reference.tokenizer.normalizer, normalizers.NFC)
        self._drop_assigned = normalizers.Replace(Regex(r"\P{Cn}+"), "")
        self._assigned = np.zeros(0x110000, np.bool_)
        self._process = psutil.Process()
        self._open()

    def _open(self) -> None:
        self._encode = gigatoken.Tokenizer.from_json(self._definition).backend.encode
        self._limit: int | None = None

    def encode_batch(self, texts: Texts) -> FlatIds:
        # One call per text: the library's batch call is no faster and imports Awkward Array, which takes 0.2 s.
        documents = texts.as_bytes()
        rows = list(map(self._encode, documents))
        if doubtful := sorted(self._doubtful(texts, documents)):
            ids, lengths = self.reference.encode(Texts.of_bytes([documents[index] for index in doubtful]))
            for index, row in zip(doubtful, np.split(ids, np.cumsum(lengths)[:-1]), strict=True):
                rows[index] = row
        self._bound_cache()
        return np.concatenate(rows), lengths_of(rows)

    def memory_for_piece(self, piece: NDArray[np.uint8]) -> int:
        own = super().memory_for_piece(piece)
        for start in range(0, len(piece), self.batch_bytes):
            # Four bytes more, for the character at the border.
            text = [whole_characters(piece[start : start + self.batch_bytes + 4])]
            if self._doubtful(Texts.of_bytes(text), text):
                return max(own, self.reference.memory_for(piece))
        return own

    def _bound_cache(self) -> None:
        used = self._process.memory_info().rss
        if self._limit is None:
            self._limit = used + CACHE_BYTES
        elif used > self._limit:
            del self._encode
            self._open()

    def _doubtful(self, texts: Texts, documents: list[bytes]) -> set[int]:
        """The texts on which the two libraries' versions of Unicode could disagree."""
        found = set((np.searchsorted(texts.offsets, self._unassigned(texts.data), "right") - 1).tolist())
        if self._needs_nfc:
            found |= {i for i, text in enumerate(documents) if not unicodedata.is_normalized("NFC", text.decode())}
        return found

    def _unassigned(self, data: NDArray[np.uint8]) -> NDArray[np.int64]:
        """Where the characters are that the reference does not know. To gigatoken, some of them are letters."""
        places = np.flatnonzero(data >= 0xE0)
        lead = data[places]
        # U+4000 to U+9FFF is full, so Chinese text need not be decoded.
        places = places[(lead < 0xE4) | (lead > 0xE9)]
        first, second, third = (data[places + step].astype(np.int32) for step in range(3))
        codes = (first & 0x0F) << 12 | (second & 0x3F) << 6 | third & 0x3F
        four = np.flatnonzero(first >= 0xF0)
        codes[four] = codes[four] << 6 | data[places[four] + 3] & 0x3F
        new = set(codes[~self._assigned[codes]].tolist())
        unassigned = self._drop_assigned.normalize_str("".join(map(chr, new)))
        self._assigned[list(new - set(map(ord, unassigned)))] = True
        return places.compress(~self._assigned[codes])
