"""The word caches for Unigram, which spare the reference nearly all new words."""

import unicodedata
from functools import cached_property

import numpy as np
import orjson
from numpy.typing import NDArray

from corpusmill.base.text.arrays import CharacterTable, code_points, count_between
from corpusmill.base.text.numbers import offsets_of
from corpusmill.base.text.texts import FlatIds, Texts
from corpusmill.tokenizer.reference import Reference
from corpusmill.tokenizer.spec import SPACE, steps
from corpusmill.tokenizer.unigram import Segmenter
from corpusmill.tokenizer.words import WordCache

#: The segmenter takes a step for each character of its longest word, which pays only while so many words last.
_FEWEST_WORDS = 24
_LONGEST_BYTES = 3000
#: Any other normalizer may treat a letter and its marks as one.
_BY_CHARACTER = {"Replace", "Lowercase"}


class UnigramWordCache(WordCache):
    """Cuts before every space, and before line feeds if the tokenizer reads those as spaces."""

    name = "Unigram word cache"
    # The segmenter makes as many calls for few words as for many.
    batch_bytes = 480_000

    def __init__(self, reference: Reference) -> None:
        super().__init__(reference)
        spaced = self._words_of("a b")
        reads_lines_as_spaces = all(self._words_of(f"a{gap}b") == spaced for gap in ("\n", "\r\n", " \n "))
        self._separators = " \n" if reads_lines_as_spaces else " "
        normalizer = reference.tokenizer.normalizer
        normalizing = steps(orjson.loads(normalizer.__getstate__())) if normalizer else []
        self._joins_marks = any(step["type"] not in _BY_CHARACTER for step in normalizing)
        self._as_seen = CharacterTable(self._seen_by_the_model, np.uint32)

    @cached_property
    def _segmenter(self) -> Segmenter:
        return Segmenter(self.reference.tokenizer.model)

    def _normalize(self, text: str) -> str:
        normalizer = self.reference.tokenizer.normalizer
        return str(normalizer.normalize_str(text)) if normalizer else text

    def _words_of(self, text: str) -> list[str]:
        return [word for word, _ in self.reference.tokenizer.pre_tokenizer.pre_tokenize_str(self._normalize(text))]

    def _seen_by_the_model(self, character: str) -> int:
        """The one character that stands for it in any word, if that is a piece by itself, or else 0."""
        seen = SPACE if character in self._separators else self._normalize(character)
        if len(seen) != 1 or self.reference.tokenizer.model.token_to_id(seen) is None:
            return 0
        if character in self._separators:
            return ord(SPACE) if self._words_of(f"a{character}b")[-1] == f"{SPACE}b" else 0
        if seen == SPACE or (self._joins_marks and not all(map(_stands_alone, character + seen))):
            return 0
        return ord(seen) if self._words_of(f" a{character * 2}a") == [f"{SPACE}a{seen * 2}a"] else 0

    def split(self, data: bytes) -> tuple[bytes, NDArray[np.bool_]]:
        starts = np.zeros(len(data) + 1, np.bool_)
        for separator in self._separators:
            starts[:-1] |= np.frombuffer(data, np.uint8) == ord(separator)
        return data, starts

    def encode_directly(self, words: Texts) -> FlatIds:
        """A word goes to the segmenter if a separator begins it, and the model sees each of its characters as one."""
        ids, counts = super().encode_directly(words)
        if len(words) < _FEWEST_WORDS:
            return ids, counts
        sizes = np.diff(words.offsets)
        chosen = np.flatnonzero(sizes <= min(_LONGEST_BYTES, np.partition(sizes, -_FEWEST_WORDS)[-_FEWEST_WORDS]))
        points, offsets = code_points(words.take(chosen).as_strings())
        points, lengths = self._as_seen[points], np.diff(offsets)
        is_plain = count_between(points == 0, offsets) == 0
        is_plain &= (points[offsets[:-1]] == ord(SPACE)) & (points[offsets[1:] - 1] != ord(SPACE))
        if is_plain.any():
            plain = points[is_plain.repeat(lengths)], offsets_of(lengths[is_plain])
            ids, counts[chosen[is_plain]] = self._segmenter.encode(*plain)
        return ids, counts


class IndentWordCache(UnigramWordCache):
    """Cuts before the first space of a run, for a pre-tokenizer that splits by `WORD_AFTER_SPACES`."""

    name = "indent word cache"

    def split(self, data: bytes) -> tuple[bytes, NDArray[np.bool_]]:
        is_space, starts = np.frombuffer(data, np.uint8) == ord(" "), np.zeros(len(data) + 1, np.bool_)
        starts[1:-1] = is_space[1:] & ~is_space[:-1]
        return data, starts


def _stands_alone(character: str) -> bool:
    """Whether no normalization joins it to the one before. Korean's single letters are joined to syllables."""
    is_known_base = character <= "\uffff" and unicodedata.category(character)[0] in "LNPS"
    return character in "\t\n" or (is_known_base and not "\u1100" <= character <= "\u11ff")
