"""The measurements behind FineWeb's line rules, as datatrove defines them."""

import numpy as np
import regex

from corpusmill.steps.measures.lexing import HAN, SPACE
from corpusmill.steps.measures.repetition import repeated_spans, share, split_lines
from corpusmill.steps.measures.words import Words
from corpusmill.text import arrays
from corpusmill.text.arrays import CharacterTable
from corpusmill.text.numbers import Columns

SHORT_LINE_CHARS = 30
_TERMINAL = regex.compile(r"[\p{Sentence_Terminal}།]")
_terminals = CharacterTable(lambda character: bool(_TERMINAL.match(character)), np.uint8)


def measure_lines(words: Words) -> Columns:
    tokens = words.tokens
    starts, ends = split_lines(tokens, 1)
    bounds = np.column_stack((starts, ends)).ravel()
    filled = arrays.count_between(tokens.kinds != SPACE, bounds)[::2] > 0
    # A Han character says about as much as three letters.
    widths = (ends - starts + 2 * arrays.count_between(tokens.kinds == HAN, bounds)[::2])[filled]
    starts, ends = starts[filled], ends[filled]
    spans = np.searchsorted(starts, tokens.offsets)
    breaks = arrays.count_between(tokens.points == ord("\n"), tokens.offsets)
    # Thai and Lao end their sentences with a space alone.
    last = tokens.points[ends - 1]
    punctuated = (_terminals[last] > 0) | ((last >= 0x0E00) & (last <= 0x0EFF))
    return {
        "punctuated_lines": share(arrays.sum_between(punctuated, spans), np.diff(spans)),
        "short_lines": share(arrays.sum_between(widths <= SHORT_LINE_CHARS, spans), np.diff(spans)),
        "fineweb_repeated_chars": share(repeated_spans(tokens, starts, ends)[1], np.diff(tokens.offsets) - breaks),
        "lines_per_word": share(breaks, np.diff(tokens.spans)),
    }
