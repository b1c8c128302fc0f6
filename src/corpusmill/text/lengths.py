"""Lengths that mean the same in scripts with and without spaces."""

import numpy as np
import pyarrow as pa

from corpusmill.text.arrays import BATCH_BYTES, count_between, flat, text_sizes, values
from corpusmill.text.kernels import compute
from corpusmill.text.numbers import Bytes, Flags, Ints
from corpusmill.text.scripts import LETTERS_PER_WORD

_STEP_BYTES = 1 << 18


def count_chars(texts: pa.Array) -> Ints:
    """All bytes but those that continue a character. It is three times as fast as Arrow's `utf8_length`."""
    data, offsets = flat(texts)
    if len(data) > 2 * BATCH_BYTES:  # A flag for each byte would be another copy.
        return values(compute("utf8_length", texts))
    return count_between(data.view(np.int8) >= -64, offsets)


def are_blank(texts: pa.Array) -> Flags:
    return np.asarray((text_sizes(texts) == 0) | values(compute("utf8_is_space", texts)))


def _within(data: Bytes, low: int, high: int) -> Flags:
    return data - np.uint8(low) <= high - low


def count_words(texts: pa.Array) -> Ints:
    """Runs between ASCII spaces. A Han or kana character is a word, and so are four letters of other unspaced scripts.

    It reads the UTF-8 itself, whose first two bytes tell these scripts.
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
        if (_within(step, 0xE0, 0xE9) & (step != 0xE2)).any():
            following = np.append(step[1:], data.take(start + len(step), mode="clip"))
            ideograph = _within(step, 0xE4, 0xE9) | ((step == 0xE3) & (following > 0x80))
            letter = (step == 0xE0) & (following >= 0xB8)
            letter |= (step == 0xE1) & (_within(following, 0x80, 0x81) | _within(following, 0x9E, 0x9F))
            begins = (begins & ~letter) | ideograph
            letters[here] += count_between(letter, bounds)
        words[here] += count_between(begins, bounds)
    return words - (-letters // LETTERS_PER_WORD)
