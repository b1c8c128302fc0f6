"""The measurements behind FineWeb's line rules, as datatrove defines them."""

import numpy as np
import regex
from numpy.typing import NDArray

from corpusmill.base.text import arrays
from corpusmill.base.text.arrays import CharacterTable
from corpusmill.base.text.numbers import Columns, Flags, Ints
from corpusmill.base.text.sentence_marks import OTHER_STOPS, STAND_IN, STAND_INS, UNMARKED_END, UNSEEN
from corpusmill.clean.steps.measures.lexing import HAN, SPACE
from corpusmill.clean.steps.measures.repetition import repeated_spans, share, split_lines
from corpusmill.clean.steps.measures.words import Words

SHORT_LINE_CHARS = 30
_END = regex.compile(f"(?:[.!?{OTHER_STOPS}]|{UNMARKED_END}|{STAND_IN}){UNSEEN}$")
_MAY_END = regex.compile(f"[{''.join(mark for marks in STAND_INS.values() for mark in marks)}\\p{{Cf}}]")
_NO, _YES, _IN_CONTEXT = range(3)
_CONTEXT_CHARS = 6
_endings = CharacterTable(lambda it: _YES if _END.match(it) else _IN_CONTEXT if _MAY_END.match(it) else _NO, np.uint8)


def _end_sentences(points: NDArray[np.uint32], starts: Ints, ends: Ints) -> Flags:
    endings = _endings[points[ends - 1]]
    for line in np.flatnonzero(endings == _IN_CONTEXT).tolist():
        tail = points[max(starts[line], ends[line] - _CONTEXT_CHARS) : ends[line]].tolist()
        endings[line] = _YES if max(tail) > 127 and _END.search("".join(map(chr, tail))) else _NO
    return np.asarray(endings == _YES)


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
    punctuated = _end_sentences(tokens.points, starts, ends)
    return {
        "punctuated_lines": share(arrays.sum_between(punctuated, spans), np.diff(spans)),
        "short_lines": share(arrays.sum_between(widths <= SHORT_LINE_CHARS, spans), np.diff(spans)),
        "fineweb_repeated_chars": share(repeated_spans(tokens, starts, ends)[1], np.diff(tokens.offsets) - breaks),
        "lines_per_word": share(breaks, np.diff(tokens.spans)),
    }
