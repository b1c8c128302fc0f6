"""A batch of documents as the steps see it: while it is cleaned, and when it is judged."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from corpusmill.base.text.arrays import compute, text_sizes, values
from corpusmill.base.text.numbers import Flags
from corpusmill.clean.steps.measures.language_column import Languages

if TYPE_CHECKING:
    from corpusmill.clean.steps.measures.words import WordMeasure


class Draft:
    def __init__(self, batch: pa.RecordBatch) -> None:
        self.batch = batch
        self._live = text_sizes(batch["dropped"]) == 0
        #: Empty where a reader dropped the document, so that it costs the steps nothing.
        self.texts: pa.Array = self._live_or(batch["text"], "")
        self.columns: dict[str, Any] = {}
        self._waiting: list[WordMeasure] = []
        self._stored: pa.Array | None = None

    @property
    def languages(self) -> Languages:
        return Languages.of(self.columns["language"])

    def zeros(self, dtype: str) -> NDArray[Any]:
        return np.zeros(len(self.batch), dtype)

    def rewrite(self, texts: pa.Array) -> None:
        self.measure_waiting()
        self.texts, self._stored = texts, None

    def measure_words(self, measure: WordMeasure) -> None:
        """Measure the present texts. It waits for others, since cutting into words is most of the work."""
        self._waiting.append(measure)

    def measure_waiting(self) -> None:
        if self._waiting:
            from corpusmill.clean.steps.measures.words import measure_words

            self.columns |= measure_words(self.texts, self.languages, self._waiting)
            self._waiting = []

    def stored_texts(self) -> pa.Array:
        """The texts to store, with the dropped documents as they were read."""
        if self._stored is None:
            self._stored = self._live_or(self.texts, self.batch["text"])
        return self._stored

    def _live_or(self, texts: pa.Array, others: pa.Array | str) -> pa.Array:
        return texts if self._live.all() else compute("if_else", self._live, texts, others)


class Measured:
    """The stored columns of a cleaned batch, without its text."""

    def __init__(self, batch: pa.RecordBatch) -> None:
        self.batch = batch

    def __getitem__(self, column: str) -> NDArray[Any]:
        return values(self.batch[column])

    @cached_property
    def languages(self) -> Languages:
        return Languages.of(self.batch["language"])

    def reasons(self, column: str) -> Iterator[tuple[str, Flags]]:
        """Each reason in a column of them, with its rows."""
        encoded = compute("dictionary_encode", self.batch[column])
        for number, reason in enumerate(encoded.dictionary.to_pylist()):
            if reason:
                yield reason, values(encoded.indices) == number
