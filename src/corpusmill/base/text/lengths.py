"""Lengths that mean the same in scripts with and without spaces."""

from functools import cache
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from corpusmill.base.text.arrays import (
    BATCH_BYTES,
    CharacterTable,
    code_points,
    compute,
    count_between,
    flat,
    sum_between,
    text_sizes,
    values,
)
from corpusmill.base.text.numbers import Bytes, Flags, Ints
from corpusmill.base.text.scripts import ETHIOPIC_SPACE, HALF_LETTERS, LETTERS_PER_WORD

_STEP_BYTES, _STEP_TEXTS = 1 << 18, 2000
_ETHIOPIC_SPACE = ETHIOPIC_SPACE.encode()


def count_chars(texts: pa.Array) -> Ints:
    """All bytes but those that continue a character. It is three times as fast as Arrow's `utf8_length`."""
    data, offsets = flat(texts)
    if len(data) > 2 * BATCH_BYTES:  # A flag for each byte would be another copy.
        return values(compute("utf8_length", texts))
    return count_between(data.view(np.int8) >= -64, offsets)


@cache
def _half_letters() -> CharacterTable:
    import regex

    scripts = [(regex.compile(pattern), weight) for pattern, weight in HALF_LETTERS.items()]
    return CharacterTable(lambda it: next((weight for script, weight in scripts if script.match(it)), 2), np.uint8)


def says_little(texts: pa.Array, chars: NDArray[Any], letters: int) -> Flags:
    """Whether each text of so many `chars` is shorter than so many `letters` of an alphabet would be."""
    is_short = chars < letters
    # No character weighs more than its bytes.
    doubtful = np.flatnonzero(is_short & (text_sizes(texts) >= letters))
    for start in range(0, len(doubtful), _STEP_TEXTS):
        some = doubtful[start : start + _STEP_TEXTS]
        points, offsets = code_points(compute("take", texts, some))
        is_short[some] = sum_between(_half_letters()[points], offsets) < 2 * letters
    return np.asarray(is_short)


def are_blank(texts: pa.Array) -> Flags:
    return np.asarray((text_sizes(texts) == 0) | values(compute("utf8_is_space", texts)))


def _within(data: Bytes, low: int, high: int) -> Flags:
    return data - np.uint8(low) <= high - low


def _ethiopic_spaces(data: Bytes, start: int, size: int) -> tuple[Flags, Flags]:
    """For so many bytes from `start`: whether ፡ begins at each, and whether it has just ended."""
    length = len(_ETHIOPIC_SPACE)
    padded = np.pad(data[max(start - length, 0) : start + size + length], (max(length - start, 0), length))
    found = np.logical_and.reduce([padded[at : at + length + size] == byte for at, byte in enumerate(_ETHIOPIC_SPACE)])
    return found[length:], found[:size]


def count_words(texts: pa.Array) -> Ints:
    """Runs between spaces, ASCII or Ethiopic.

    A Han or kana character is a word, and so are four letters of other unspaced scripts. It reads the UTF-8 itself,
    whose first two bytes tell these scripts.
    """
    data, offsets = flat(texts)
    words, letters = np.zeros((2, len(texts)), np.int64)
    for start in range(0, len(data), _STEP_BYTES):
        step = data[start : start + _STEP_BYTES]
        first, last = np.searchsorted(offsets, [start + 1, start + len(step)])
        here, bounds = slice(first - 1, last), offsets[first - 1 : last + 1] - start
        after_space = np.append(data[start - 1], step[:-1]) <= ord(" ")
        after_space[bounds[:-1][bounds[:-1] >= 0]] = True
        bounds = bounds.clip(0, len(step))
        begins = after_space & (step > ord(" "))
        # 0xE2 begins dashes and quotes.
        nearby = data[max(start - len(_ETHIOPIC_SPACE), 0) : start + len(step)]
        if (_within(nearby, 0xE0, 0xE9) & (nearby != 0xE2)).any():
            following = np.append(step[1:], data.take(start + len(step), mode="clip"))
            ideograph = _within(step, 0xE4, 0xE9) | ((step == 0xE3) & (following > 0x80))
            letter = (step == 0xE0) & (following >= 0xB8)
            letter |= (step == 0xE1) & (_within(following, 0x80, 0x81) | _within(following, 0x9E, 0x9F))
            is_space, follows_space = _ethiopic_spaces(data, start, len(step))
            begins = ((begins | (follows_space & (step > ord(" ")))) & ~letter & ~is_space) | ideograph
            letters[here] += count_between(letter, bounds)
        words[here] += count_between(begins, bounds)
    return words - (-letters // LETTERS_PER_WORD)
