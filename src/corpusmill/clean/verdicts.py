"""The filters: thresholds on the columns that `clean` stored. They never read the text."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from corpusmill.config.clean import Cleaning
from corpusmill.config.quality import C4, FineWeb, GopherQuality, GopherRepetition
from corpusmill.text.arrays import Flags, any_of, values
from corpusmill.text.languages import LANGUAGES

Measurements = dict[str, NDArray[Any]]


class Rejection(NamedTuple):
    reason: str
    #: The setting that decides it.
    setting: str
    rows: Flags


def by_value(reasons: pa.Array) -> Iterator[tuple[str, Flags]]:
    """Each reason in a column of them, with its rows."""
    encoded = reasons.dictionary_encode()
    for number, reason in enumerate(encoded.dictionary.to_pylist()):
        if reason:
            yield reason, values(encoded.indices) == number


def failures(batch: pa.RecordBatch, cleaning: Cleaning) -> Iterator[Rejection]:
    """Every filter with the rows that fail it. A document's reason is the first that it fails."""
    measured = {field.name: values(batch[field.name]) for field in batch.schema if pa.types.is_primitive(field.type)}
    yield Rejection("empty", "", measured["blank"])
    # Length comes before language, which a few words do not show.
    yield Rejection("too_short", "clean.min_chars", measured["chars"] < cleaning.min_chars)
    if cleaning.max_chars:
        yield Rejection("too_long", "clean.max_chars", measured["chars"] > cleaning.max_chars)
    yield Rejection("too_few_words", "clean.min_words", measured["words"] < cleaning.min_words)
    if cleaning.wanted_languages:
        foreign = ~np.isin(measured["language"], [LANGUAGES.index(code) for code in cleaning.wanted_languages])
        yield Rejection("no_language", "language_filter", foreign & (measured["language"] == 0))
        yield Rejection("other_language", "language", foreign)
    if cleaning.min_tokens:
        yield Rejection("too_few_tokens", "clean.min_tokens", measured["tokens"] < cleaning.min_tokens)
    if cleaning.gopher_repetition:
        yield from _named("gopher_repetition", _gopher_repetition(measured, cleaning.gopher_repetition))
    if cleaning.gopher_quality:
        yield from _named("gopher_quality", _gopher_quality(measured, cleaning.gopher_quality))
    if cleaning.c4:
        yield from _named("c4", _c4(measured, cleaning.c4))
    if cleaning.fineweb:
        yield from _named("fineweb", _fineweb(measured, cleaning.fineweb))
    if cleaning.filters:
        yield from (Rejection(reason, "clean.filters", rows) for reason, rows in by_value(batch["objection"]))


def _named(rule_set: str, checks: dict[str, Flags]) -> Iterator[Rejection]:
    prefix = rule_set.partition("_")[0]
    return (Rejection(f"{prefix}_{name}", f"clean.{rule_set}", rows) for name, rows in checks.items())


# A share is one division of two counts, which every CPU rounds alike. It is NaN, and fails nothing, where its rule
# does not apply to the document.


def _gopher_quality(measured: Measurements, limits: GopherQuality) -> dict[str, Flags]:
    words, length = measured["gopher_words"], measured["word_length"]
    return {
        "word_count": (words < limits.min_words) | (words > limits.max_words),
        "word_length": (length < limits.min_word_length) | (length > limits.max_word_length),
        "symbols": measured["symbols"] > limits.max_symbols,
        "bullet_lines": measured["bullet_lines"] > limits.max_bullet_lines,
        "ellipsis_lines": measured["ellipsis_lines"] > limits.max_ellipsis_lines,
        "letter_words": measured["letter_words"] < limits.min_letter_words,
        "stop_words": measured["stop_words"] < limits.min_stop_words,
    }


def _gopher_repetition(measured: Measurements, limits: GopherRepetition) -> dict[str, Flags]:
    def any_above(name: str, shortest: int, shares: list[float]) -> Flags:
        return any_of(measured[f"{name}_{n}"] > share for n, share in enumerate(shares, shortest))

    return {
        "repeated_lines": (measured["repeated_lines"] > limits.max_repeated_lines)
        | (measured["repeated_line_chars"] > limits.max_repeated_line_chars),
        "top_ngram": any_above("top_ngram", 2, limits.max_top_ngram_chars),
        "repeated_ngrams": any_above("repeated_ngrams", 5, limits.max_repeated_ngram_chars),
    }


def _c4(measured: Measurements, limits: C4) -> dict[str, Flags]:
    return {
        "lorem_ipsum": measured["lorem_ipsum"],
        "curly_bracket": measured["curly_bracket"],
        "few_sentences": measured["sentences"] < limits.min_sentences,
    }


def _fineweb(measured: Measurements, limits: FineWeb) -> dict[str, Flags]:
    return {
        "unpunctuated_lines": measured["punctuated_lines"] < limits.min_punctuated_lines,
        "short_lines": measured["short_lines"] > limits.max_short_lines,
        "repeated_lines": measured["fineweb_repeated_chars"] > limits.max_repeated_line_chars,
        "list_like": measured["lines_per_word"] > limits.max_lines_per_word,
    }
