"""A cache of ids per word, for tokenizers whose ids never depend on the neighbouring words.

NumPy finds the words and looks them up, so only a word that is new to the job is encoded.
"""

import string

import numpy as np
from numpy.typing import NDArray
from tokenizers import normalizers

from corpusmill.base.text.numbers import offsets_of
from corpusmill.base.text.texts import FlatIds, Texts, lengths_of
from corpusmill.tokenizer.reference import Backend, Reference
from corpusmill.tokenizer.word_table import WordTable

#: Longer words are left to the reference, which cuts huge ones into pieces.
_LONGEST_DIRECT = 100


def _flags(data: bytes, members: bytes) -> NDArray[np.bool_]:
    # translate() looks bytes up several times as fast as indexing an array does.
    return np.frombuffer(data.translate(bytes(value in members for value in range(256))), np.bool_)


class WordCache(Backend):
    """Cuts before a space that begins a word."""

    name = "word cache"
    # The arrays of a larger batch would outgrow the processor's cache.
    batch_bytes = 250_000

    #: ASCII whitespace, and the first bytes of all other whitespace. A run of it must stay in one piece.
    _MAYBE_SPACE = bytes([*range(0x21), 0xC2, 0xE1, 0xE2, 0xE3])

    def __init__(self, reference: Reference) -> None:
        self.reference = reference
        self._table = WordTable(self._encode_new)

    def split(self, data: bytes) -> tuple[bytes, NDArray[np.bool_]]:
        """The text to look up, and for each of its bytes and its end whether a word starts there."""
        starts = np.zeros(len(data) + 1, np.bool_)
        starts[:-2] = (np.frombuffer(data, np.uint8)[:-1] == ord(" ")) & ~_flags(data, self._MAYBE_SPACE)[1:]
        return data, starts

    def encode_directly(self, words: Texts) -> FlatIds:
        """The ids of those new words for which there is a faster way than the reference. The others get none."""
        return np.empty(0, np.uint32), np.zeros(len(words), np.int64)

    def _encode_new(self, words: Texts) -> FlatIds:
        direct, counts = self.encode_directly(words)
        others = np.flatnonzero(counts == 0)
        ids, other_counts = self.reference.encode(words.take(others))
        places = np.repeat(offsets_of(counts)[others], other_counts)
        counts[others] = other_counts
        return np.insert(direct, places, ids), counts

    def encode_batch(self, texts: Texts) -> FlatIds:
        data, is_start = self.split(texts.data.tobytes())
        # A space that ends a text begins no word, whatever the next text starts with.
        last = texts.offsets[texts.offsets > 0] - 1
        is_start[last] &= texts.data[last] != ord(" ")
        is_start[texts.offsets] = True
        offsets = np.flatnonzero(is_start)
        ids, counts = self._table.ids_of(Texts(np.frombuffer(data, np.uint8), offsets))
        return ids, np.diff(offsets_of(counts)[np.searchsorted(offsets, texts.offsets)])


class BertWordCache(WordCache):
    """A cache that also cuts around punctuation and before Han characters, as BERT does. Far fewer words are new."""

    name = "BERT word cache"

    # Not vertical tab or form feed: BERT deletes those, which joins their neighbours.
    _ALONE = b"\t\n\r" + string.punctuation.encode()

    def __init__(self, reference: Reference) -> None:
        super().__init__(reference)
        normalizer = reference.tokenizer.normalizer or normalizers.Sequence([])
        self._normalize = normalizer.normalize_str
        self._isolates_han = " " in self._normalize("一一")
        # All that BERT's own normalizer does to ASCII letters and digits is to lower-case them.
        self._plain = isinstance(normalizer, normalizers.BertNormalizer)
        self._lowercase = self._plain and self._normalize("A") == "a"

    def split(self, data: bytes) -> tuple[bytes, NDArray[np.bool_]]:
        values, alone = np.frombuffer(data, np.uint8), _flags(data, self._ALONE)
        starts = np.zeros(len(data) + 1, np.bool_)
        starts[:-1] = alone | (values == ord(" "))
        starts[1:] |= alone
        wide = np.flatnonzero(values >= 0xE2)
        first, second, third = values[wide], values[wide + 1], values[wide + 2]
        dashes_and_quotes = wide[(first == 0xE2) & (second == 0x80) & (third >= 0x90) & (third <= 0xA7)]
        starts[dashes_and_quotes] = starts[dashes_and_quotes + 3] = True
        if self._isolates_han:  # U+4E00 to U+9FFF
            starts[wide[(first >= 0xE5) & (first <= 0xE9) | (first == 0xE4) & (second >= 0xB8)]] = True
        return data.lower() if self._lowercase else data, starts

    def encode_directly(self, words: Texts) -> FlatIds:
        """A run of letters goes straight to the model, in a quarter of the time."""
        tokenize, plain = self.reference.tokenizer.model.tokenize, self._plain
        bare = [word.lstrip(b" ") for word in words.as_bytes()]
        rows = [tokenize(word.decode() if plain and word.isalnum() else self._letters(word)) for word in bare]
        return np.array([token.id for row in rows for token in row], np.uint32), lengths_of(rows)

    def _letters(self, word: bytes) -> str:
        """The word after normalization if the pre-tokenizer is sure to leave it whole, or else nothing."""
        normal = self._normalize(text) if len(word) <= _LONGEST_DIRECT and (text := word.decode()).isalnum() else ""
        return normal if normal.isalnum() else ""
