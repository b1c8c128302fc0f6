"""The measurements behind Gopher's quality rules, as datatrove defines them."""

from collections.abc import Callable
from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from corpusmill.base.text import arrays
from corpusmill.base.text.languages import UNDETERMINED
from corpusmill.base.text.numbers import Columns, Flags, Hashes
from corpusmill.clean.steps.measures.language_column import Languages
from corpusmill.clean.steps.measures.lexing import DIGIT, HAN, UNSPACED, Tokens, word_hashes
from corpusmill.clean.steps.measures.repetition import share
from corpusmill.clean.steps.measures.stop_words import STOP_WORDS
from corpusmill.clean.steps.measures.words import Words


def measure_quality(words: Words) -> Columns:
    tokens, languages = words.tokens, words.languages
    lengths, are_words = tokens.ends - tokens.starts, tokens.are_words
    # Each Han character counts as a word here, as it does for `min_words`.
    weights = np.where(tokens.kinds[tokens.starts] == HAN, lengths, 1)
    count, word_count = tokens.per_text(weights), tokens.per_text(weights * are_words)
    unspaced = arrays.count_between((tokens.kinds == HAN) | (tokens.kinds == UNSPACED), tokens.offsets)
    has_word_lengths = (unspaced * 4 < np.diff(tokens.offsets)) & languages.among([*STOP_WORDS, UNDETERMINED])
    # Where words are longer than in English, more of the tokens are punctuation.
    lettered = tokens.per_text(weights * tokens.holding(tokens.kinds > DIGIT))
    lettered_of = np.where(languages.among(["en", UNDETERMINED]), count, word_count)

    hashes, dots, ellipses = (arrays.values(pc.count_substring(tokens.texts, sign)) for sign in ("#", "...", "…"))
    data, offsets = arrays.flat(tokens.texts)
    bounds = arrays.line_offsets(data, offsets)
    lines, spans = pc.utf8_trim_whitespace(arrays.strings(data, bounds)), np.searchsorted(bounds, offsets)

    def share_of_lines(test: Callable[[pa.Array, str], pa.Array], *signs: str) -> NDArray[np.float64]:
        found = arrays.any_of(arrays.values(test(lines, sign)) for sign in signs)
        return share(arrays.sum_between(found, spans), np.diff(spans))

    return {
        "gopher_words": words.scaled_up(word_count),
        "word_length": share(tokens.per_text(lengths * are_words), word_count * has_word_lengths),
        "symbols": share(np.maximum(hashes, dots + ellipses), count),
        "bullet_lines": share_of_lines(pc.starts_with, "•", "-"),
        "ellipsis_lines": share_of_lines(pc.ends_with, "...", "…"),
        "letter_words": share(lettered, lettered_of),
        "stop_words": _stop_words(tokens, languages),
    }


@cache
def _stop_word_hashes(language: str) -> Hashes:
    return word_hashes(STOP_WORDS.get("en" if language == UNDETERMINED else language, "").split())


def _stop_words(tokens: Tokens, languages: Languages) -> NDArray[np.float64]:
    """The distinct stop words in each text, or NaN where its language has no list."""
    counts = np.full(len(languages.numbers), np.nan)
    for language in languages.counts():
        if len(words := _stop_word_hashes(language)):
            present: list[Flags] = [arrays.count_between(tokens.hashes == word, tokens.spans) > 0 for word in words]
            counts = np.where(languages.among([language]), np.sum(present, axis=0), counts)
    return counts
