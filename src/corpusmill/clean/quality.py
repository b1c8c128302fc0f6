"""The measurements behind the Gopher and FineWeb rules, as datatrove defines them. `verdicts` judges them."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import regex
from numpy.typing import NDArray

from corpusmill.clean.c4 import remove_lines
from corpusmill.clean.repetition import measure_repetition, repeated_spans, share, split_lines
from corpusmill.clean.stop_words import STOP_WORDS
from corpusmill.clean.tokens import DIGIT, HAN, SPACE, UNSPACED, Tokens, word_hashes
from corpusmill.clean.verdicts import Measurements
from corpusmill.config.clean import Cleaning
from corpusmill.text import arrays
from corpusmill.text.arrays import CharacterTable, Flags, Hashes
from corpusmill.text.languages import LANGUAGES, UNDETERMINED

#: A longer document is measured on its beginning, which bounds memory. Its word count is scaled up.
MEASURED_BYTES = 500_000
SHORT_LINE_CHARS = 30

Languages = NDArray[np.uint8]
Measure = Callable[[Tokens, Languages], Measurements]

_TERMINAL = regex.compile(r"[\p{Sentence_Terminal}།]")
_terminals = CharacterTable(lambda character: bool(_TERMINAL.match(character)), np.uint8)


def apply_rules(texts: pa.Array, languages: Languages, cleaning: Cleaning) -> tuple[pa.Array, Measurements]:
    """In FineWeb's order: Gopher's rules see the text before C4 removes lines, and FineWeb's see it after."""
    measures: list[Measure] = []
    if cleaning.gopher_quality:
        measures.append(_gopher_quality)
    if cleaning.gopher_repetition:
        measures.append(lambda tokens, _: measure_repetition(tokens))
    columns: Measurements = {}
    if cleaning.c4:
        columns = _measure(texts, languages, measures)
        texts, measured = remove_lines(texts, cleaning.c4)
        columns |= measured
        measures = []
    if cleaning.fineweb:
        measures.append(_fineweb)
    return texts, columns | _measure(texts, languages, measures)


def _measure(texts: pa.Array, languages: Languages, measures: Sequence[Measure]) -> Measurements:
    if not measures:
        return {}
    data, offsets = arrays.flat(texts)
    steps: defaultdict[str, list[NDArray[Any]]] = defaultdict(list)
    # An empty batch must still give the columns.
    for chunk in list(arrays.chunks(offsets)) or [slice(0, 0)]:
        bounds = offsets[chunk.start : chunk.stop + 1]
        tokens = Tokens(arrays.strings(data, arrays.snapped(data, np.minimum(bounds, bounds[0] + MEASURED_BYTES))))
        for measure in measures:
            for name, column in measure(tokens, languages[chunk]).items():
                steps[name].append(column)
    columns = {name: np.concatenate(pieces) for name, pieces in steps.items()}
    if "gopher_words" in columns:
        columns["gopher_words"] = (
            columns["gopher_words"] * np.maximum(np.diff(offsets), MEASURED_BYTES) // MEASURED_BYTES
        )
    return columns


def _gopher_quality(tokens: Tokens, languages: Languages) -> Measurements:
    lengths, words = tokens.ends - tokens.starts, tokens.are_words
    # Each Han character counts as a word here, as it does for `min_words`.
    weights = np.where(tokens.kinds[tokens.starts] == HAN, lengths, 1)
    count, word_count = tokens.per_text(weights), tokens.per_text(weights * words)
    unspaced = arrays.count_between((tokens.kinds == HAN) | (tokens.kinds == UNSPACED), tokens.offsets)
    has_word_lengths = (unspaced * 4 < np.diff(tokens.offsets)) & (languages != LANGUAGES.index("ko"))

    hashes, dots, ellipses = (arrays.values(pc.count_substring(tokens.texts, sign)) for sign in ("#", "...", "…"))
    data, offsets = arrays.flat(tokens.texts)
    bounds = arrays.line_offsets(data, offsets)
    lines, spans = pc.utf8_trim_whitespace(arrays.strings(data, bounds)), np.searchsorted(bounds, offsets)

    def share_of_lines(test: Callable[[pa.Array, str], pa.Array], *signs: str) -> NDArray[np.float64]:
        found = arrays.any_of(arrays.values(test(lines, sign)) for sign in signs)
        return share(arrays.sum_between(found, spans), np.diff(spans))

    return {
        "gopher_words": word_count,
        "word_length": share(tokens.per_text(lengths * words), word_count * has_word_lengths),
        "symbols": share(np.maximum(hashes, dots + ellipses), count),
        "bullet_lines": share_of_lines(pc.starts_with, "•", "-"),
        "ellipsis_lines": share_of_lines(pc.ends_with, "...", "…"),
        "letter_words": share(tokens.per_text(weights * tokens.holding(tokens.kinds > DIGIT)), count),
        "stop_words": _stop_words(tokens, languages),
    }


@cache
def _stop_word_hashes(language: str) -> Hashes:
    return word_hashes(STOP_WORDS.get("en" if language == UNDETERMINED else language, "").split())


def _stop_words(tokens: Tokens, languages: Languages) -> NDArray[np.float64]:
    """The distinct stop words in each text, or NaN where its language has no list."""
    counts = np.full(len(languages), np.nan)
    for language in set(languages.tolist()):
        if len(words := _stop_word_hashes(LANGUAGES[language])):
            present: list[Flags] = [arrays.count_between(tokens.hashes == word, tokens.spans) > 0 for word in words]
            counts = np.where(languages == language, np.sum(present, axis=0), counts)
    return counts


def _fineweb(tokens: Tokens, _: Languages) -> Measurements:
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
