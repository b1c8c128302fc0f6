"""A cache of ids per word, for tokenizers whose ids never depend on the neighbouring words.

NumPy finds the words and Arrow the distinct ones, so Python sees a word once per batch and the reference once per job.
"""

import string
from itertools import pairwise
from typing import cast

import numpy as np
from numpy.typing import NDArray

from corpusmill.tokenizer.reference import Backend, Reference
from corpusmill.tokenizer.texts import Encoded, Texts, boundaries, lengths_of

CACHE_BYTES = 80_000_000
#: What Python spends on a dictionary entry with two `bytes` objects.
_ENTRY_BYTES = 130
_ID_BYTES = 4


def _flags(data: NDArray[np.uint8], members: bytes) -> NDArray[np.bool_]:
    # translate() looks bytes up several times as fast as indexing an array does.
    table = bytes(value in members for value in range(256))
    return np.frombuffer(data.tobytes().translate(table), np.bool_)


class WordCache(Backend):
    """Cuts before a space that begins a word."""

    name = "word cache"
    batch_bytes = 2_000_000

    #: ASCII whitespace, and the first bytes of all other whitespace. A run of it must stay in one piece.
    _MAYBE_SPACE = bytes([*range(0x21), 0xC2, 0xE1, 0xE2, 0xE3])

    def __init__(self, reference: Reference) -> None:
        self.reference = reference
        self._cache: dict[bytes, bytes] = {}
        self._cached_bytes = 0

    def mark_starts(self, data: NDArray[np.uint8], starts: NDArray[np.bool_]) -> None:
        starts[:-2] = (data[:-1] == ord(" ")) & ~_flags(data[1:], self._MAYBE_SPACE)

    def keys(self, words: list[bytes]) -> list[bytes]:
        return words

    def encode_batch(self, texts: Texts) -> Encoded:
        starts = np.zeros(len(texts.data) + 1, np.bool_)
        self.mark_starts(texts.data, starts)
        starts[texts.offsets] = True
        words = Texts(texts.data, np.flatnonzero(starts))
        distinct = words.as_arrow().dictionary_encode()
        rows = self._look_up(self.keys(distinct.dictionary.to_pylist()))
        which = np.frombuffer(distinct.indices.buffers()[1] or b"", np.int32, len(words))

        row_lengths = lengths_of(rows) // _ID_BYTES
        lengths = row_lengths[which]
        ends = boundaries(lengths)
        places = np.repeat(boundaries(row_lengths)[which] - ends[:-1], lengths) + np.arange(ends[-1])
        ids = np.frombuffer(b"".join(rows), np.uint32)[places]
        return ids, np.diff(ends[np.searchsorted(words.offsets, texts.offsets)])

    def _look_up(self, words: list[bytes]) -> list[bytes]:
        if self._cached_bytes > CACHE_BYTES:
            self._cache, self._cached_bytes = {}, 0
        rows = list(map(self._cache.get, words))
        missing = [index for index, row in enumerate(rows) if row is None]
        new = list(dict.fromkeys(words[index] for index in missing))
        encoded = self.encode_new(new)
        self._cache.update(zip(new, encoded, strict=True))
        self._cached_bytes += _ENTRY_BYTES * len(new) + sum(map(len, new)) + sum(map(len, encoded))
        for index in missing:
            rows[index] = self._cache[words[index]]
        return cast(list[bytes], rows)

    def encode_new(self, words: list[bytes]) -> list[bytes]:
        ids, lengths = self.reference.encode(Texts.of_bytes(words))
        data = ids.tobytes()
        return [data[start:stop] for start, stop in pairwise((boundaries(lengths) * _ID_BYTES).tolist())]


class BertWordCache(WordCache):
    """Also cuts around ASCII punctuation and before Han characters, which BERT isolates. Far fewer words are new."""

    name = "BERT word cache"

    # Not vertical tab or form feed: BERT deletes those, which joins their neighbours.
    _SPACE = b" \t\n\r"
    _PUNCTUATION = string.punctuation.encode()

    def __init__(self, reference: Reference) -> None:
        super().__init__(reference)
        normalizer = reference.tokenizer.normalizer
        self._isolates_han = normalizer is not None and " " in normalizer.normalize_str("一一")

    def mark_starts(self, data: NDArray[np.uint8], starts: NDArray[np.bool_]) -> None:
        starts[:-1] = _flags(data, self._SPACE + self._PUNCTUATION)
        starts[1:] |= _flags(data, self._PUNCTUATION)
        if self._isolates_han:  # U+4E00 to U+9FFF
            lead = data[:-1]
            starts[:-2] |= (lead >= 0xE5) & (lead <= 0xE9) | (lead == 0xE4) & (data[1:] >= 0xB8)

    def keys(self, words: list[bytes]) -> list[bytes]:
        return [word.lstrip(self._SPACE) for word in words]
