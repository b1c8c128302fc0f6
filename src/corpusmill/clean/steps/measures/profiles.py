"""The nearest of 64 languages: by script, and within a shared script by langdetect's letter statistics.

All scores are integers, and a text's result does not depend on the texts beside it.
"""

from functools import cache
from importlib import resources

import numpy as np
import orjson
import pyarrow as pa
import regex
from langdetect.utils.ngram import NGram
from numpy.typing import NDArray

from corpusmill.base.text import arrays
from corpusmill.base.text.arrays import CharacterTable
from corpusmill.base.text.languages import BY_PROFILE, BY_SCRIPT, LANGUAGES, PROFILED
from corpusmill.base.text.numbers import Ints

_STEP_BYTES = 1 << 15
#: Scores are logarithms in these steps per doubling.
_STEPS = 8
#: An n-gram that a profile lacks counts as one in this many.
_RAREST = 20_000

_SCRIPTS = (*BY_PROFILE, *BY_SCRIPT)
_HAN, _KANA, _HANGUL = (_SCRIPTS.index(name) for name in ("Han", "Hiragana", "Hangul"))
_OTHER_SCRIPT, _NO_LETTER = len(_SCRIPTS), len(_SCRIPTS) + 1
#: Weights that make a character of each script stand for a similar amount of text.
_WEIGHTS = np.array([3 if script in (_HAN, _KANA, _HANGUL) else 1 for script in range(_NO_LETTER)])
#: Each script's language, or the first of several.
_SCRIPT_LANGUAGE = np.array(
    [LANGUAGES.index(code) for code in (*(codes[0] for codes in BY_PROFILE.values()), *BY_SCRIPT.values())] + [0]
)
_IS_LETTER = regex.compile(r"(?![\p{Inherited}\p{Common}])[\p{L}\p{M}]")
_SCRIPT_PATTERN = regex.compile("|".join(rf"(\p{{Script={name}}})" for name in _SCRIPTS) + r"|(\p{Katakana})|(.)")
_SCRIPT_OF_GROUP = (*range(len(_SCRIPTS)), _KANA, _OTHER_SCRIPT)


def _script(character: str) -> int:
    found = _IS_LETTER.match(character) and _SCRIPT_PATTERN.match(character)
    return _SCRIPT_OF_GROUP[found.lastindex - 1] if found and found.lastindex else _NO_LETTER


def _fold(character: str) -> str:
    return str(NGram.normalize(character.lower()[0]))


class _Profiles:
    """The scores of all 1-, 2- and 3-grams. A row includes those of its suffixes, so a character needs one look-up."""

    def __init__(self) -> None:
        folder = resources.files("langdetect") / "profiles"
        profiles = [orjson.loads((folder / code).read_bytes()) for code in PROFILED]
        grams = np.array([gram for profile in profiles for gram in profile["freq"]], "U3")
        counts = np.array([count for profile in profiles for count in profile["freq"].values()])
        language = np.repeat(np.arange(len(profiles)), [len(profile["freq"]) for profile in profiles])
        length = np.strings.str_len(grams)
        points = grams.view(np.uint32).reshape(-1, 3)

        used = {_fold(chr(point)) for point in np.flatnonzero(np.bincount(points.ravel())).tolist()}
        # 0 is a space, and the last number any letter that no profile has.
        alphabet = {letter: number for number, letter in enumerate([" ", *sorted(used - {" "})])}
        size = len(alphabet) + 1
        self.letters = CharacterTable(lambda character: alphabet.get(_fold(character), size - 1), np.uint16)
        first, second, third = self.letters[points].astype(np.int64).T

        pairs, pair = np.unique((first * size + second)[length > 1], return_inverse=True)
        row = first.copy()
        row[length > 1] = size + pair
        triples, triple = np.unique((row * size + third)[length > 2], return_inverse=True)
        first_triple = size + len(pairs)
        row[length > 2] = first_triple + triple
        self._size = size
        self._pairs = np.tile(np.arange(size, dtype=np.int32), size)
        self._pairs[pairs] = np.arange(size, first_triple)
        self._triples = np.zeros(first_triple * size, np.uint16)
        self._triples[triples] = np.arange(first_triple, first_triple + len(triples))

        totals = np.array([profile["n_words"] for profile in profiles])[language, length - 1]
        cells, cell = np.unique(row * len(profiles) + language, return_inverse=True)
        odds = np.full(len(cells), 1024)
        np.add.at(odds, cell, counts * _RAREST * 1024 // totals)
        levels = [round(1024 * 2 ** ((step + 0.5) / _STEPS)) for step in range(16 * _STEPS)]
        scores = np.zeros((first_triple + len(triples), len(profiles)), np.int16)
        scores.ravel()[cells] = np.searchsorted(levels, odds)
        scores[0] = 0
        scores[size:first_triple] += scores[pairs % size]
        middle = pairs[triples // size - size] % size
        scores[first_triple:] += scores[self._pairs[middle * size + triples % size]]
        #: By script. NumPy copies rows fastest when their size is a power of two, so some end in empty columns.
        self.scores = [
            np.pad(columns.clip(max=255).astype(np.uint8), [(0, 0), (0, -columns.shape[1] % 4)])
            for columns in np.split(scores, np.cumsum([len(codes) for codes in BY_PROFILE.values()])[:-1], axis=1)
        ]

    def rows(self, points: NDArray[np.uint32], starts: Ints) -> NDArray[np.int32]:
        """For each character, the row of the longest known n-gram that ends there. Texts begin at `starts`."""
        letters = self.letters[points].astype(np.int32)
        before = np.roll(letters, 1)
        before[starts] = 0
        pairs = self._pairs.take(before * self._size + letters)
        before = np.roll(pairs, 1)
        before[starts] = 0
        return np.maximum(pairs, self._triples.take(before * self._size + letters))


_profiles = cache(_Profiles)
_scripts = CharacterTable(_script, np.uint8)


def nearest_languages(texts: pa.Array) -> NDArray[np.uint8]:
    """For each text of a few kilobytes at most, an index into `LANGUAGES`. It is 0 for a script that none is in."""
    found = [_nearest(texts[chunk]) for chunk in arrays.chunks(arrays.flat(texts)[1], _STEP_BYTES)]
    return np.concatenate(found).astype(np.uint8)


def _nearest(texts: pa.Array) -> Ints:
    points, offsets = arrays.code_points(texts)
    script = _main_script(points, offsets)
    language = _SCRIPT_LANGUAGE[script]
    if script.min() >= len(BY_PROFILE):
        return language
    is_filled = np.diff(offsets) > 0
    rows = _profiles().rows(points, offsets[:-1][is_filled])
    for number, table in enumerate(_profiles().scores):
        if (chosen := script == number).any():
            scores = np.add.reduceat(table.take(rows, axis=0), offsets[:-1][is_filled], dtype=np.int32)
            language[chosen] += scores[chosen[is_filled]].argmax(axis=1)
    return language


def _main_script(points: NDArray[np.uint32], texts: Ints) -> Ints:
    """The script of most letters in each text."""
    scripts = _scripts[points]
    counts = np.zeros((len(texts) - 1, _NO_LETTER), np.int32)
    for script in {0, *np.flatnonzero(np.bincount(scripts[points > 127])).tolist()} - {_NO_LETTER}:
        counts[:, script] = arrays.count_between(scripts == script, texts) * _WEIGHTS[script]
    # Japanese and Korean write with Han characters too.
    han, kana, hangul = counts[:, _HAN], counts[:, _KANA], counts[:, _HANGUL]
    together = han + kana + hangul
    heir = np.select([hangul * 4 > together, kana * 10 > together], [_HANGUL, _KANA], _HAN)
    counts[:, [_HAN, _KANA, _HANGUL]] = 0
    counts[np.arange(len(counts)), heir] = together
    return np.where(counts.max(axis=1) > 0, counts.argmax(axis=1), _OTHER_SCRIPT)
