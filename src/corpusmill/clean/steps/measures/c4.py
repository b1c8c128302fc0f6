"""C4's rules: remove the lines that are not prose, and count what is left."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from corpusmill.base.text import arrays
from corpusmill.base.text.arrays import matches, text_sizes, values
from corpusmill.base.text.lengths import count_words
from corpusmill.base.text.numbers import Columns, Flags, Ints
from corpusmill.base.text.sentence_marks import OTHER_STOPS, STAND_IN, UNMARKED_END, UNSEEN
from corpusmill.clean.steps.measures.lexing import ABBREVIATIONS

_CITATION = r"\[\d*\]|\[edit\]|\[citation needed\]"
_POLICY = "(?i)terms of use|privacy policy|cookie policy|uses? cookies|use of cookies"
_LAST_SIGN = rf"""(?:[.?!"'{OTHER_STOPS}]|[.?!{OTHER_STOPS}][”’»“」』]|{STAND_IN}|{UNMARKED_END}){UNSEEN}$"""
_NEXT_SENTENCE = rf"""[.?!]["'”’)\]]*[^\S\n]|(?:[{OTHER_STOPS}]|{STAND_IN})[\s”」』]*\pL|{UNMARKED_END} \pL"""
_NO_SENTENCE = rf"""(?:\b(?:{ABBREVIATIONS}|[A-Za-z])|\.)\.[^\S\n]"""
_LONGEST_WORD = 1000


def remove_lines(texts: pa.Array, min_line_words: int, *, end_punctuation: bool) -> tuple[pa.Array, Columns]:
    """A document that will be dropped at any threshold keeps its lines, so that its sample shows why."""
    data, offsets = arrays.flat(texts)
    bounds = arrays.line_offsets(data, offsets)
    by_line = np.zeros((3, len(bounds) - 1), np.int32)

    def change(lines: pa.Array, chunk: slice) -> pa.Array:
        lines, *by_line[:, chunk] = _judge(lines, min_line_words, end_punctuation)
        return lines

    remaining = pc.utf8_trim_whitespace(arrays.rewrite_lines(texts, bounds, change))
    lorem, curly, sentences = (arrays.sum_between(row, np.searchsorted(bounds, offsets)) for row in by_line)
    if (doomed := (lorem > 0) | (curly > 0) | (sentences == 0)).all():
        remaining = texts
    elif doomed.any():
        remaining = pc.if_else(doomed, texts, remaining)
    trimmed = np.diff(offsets) - text_sizes(remaining)
    return remaining, {"lorem_ipsum": lorem > 0, "curly_bracket": curly > 0, "sentences": sentences, "trimmed": trimmed}


def _judge(lines: pa.Array, min_line_words: int, end_punctuation: bool) -> tuple[pa.Array, Flags, Flags, Ints]:
    """Each line as it stays, or empty; whether it has lorem ipsum, or a curly bracket; and its sentences."""
    lines = pc.utf8_trim_whitespace(lines)
    kept = count_words(lines) >= min_line_words
    long = np.flatnonzero(text_sizes(lines) > _LONGEST_WORD)
    # Chinese runs on without spaces, so only ASCII makes an overlong word.
    kept[long] &= ~matches(lines.take(long), f"(?:^|[^!-~])[!-~]{{{_LONGEST_WORD}}}[!-~]")
    lines = pc.replace_substring_regex(lines, _CITATION, "")
    if end_punctuation:
        kept &= matches(lines, _LAST_SIGN) & ~values(pc.ends_with(lines, "..."))
    lorem = kept & matches(lines, "(?i)lorem ipsum")
    kept &= ~matches(lines, "(?i)javascript")
    curly = kept & matches(lines, r"\{")
    kept &= ~matches(lines, _POLICY)
    lines = pc.if_else(kept, pc.binary_join_element_wise(lines, "", "\n"), "")
    stops, false_stops = (values(pc.count_substring_regex(lines, it)) for it in (_NEXT_SENTENCE, _NO_SENTENCE))
    return lines, lorem, curly, kept + np.maximum(stops - false_stops, 0)
