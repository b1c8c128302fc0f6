"""A batch of documents as the steps see it: while it is cleaned, and when it is judged."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from corpusmill.base.text.arrays import compute, replaced, text_sizes, values
from corpusmill.base.text.numbers import Flags, Ints
from corpusmill.clean.steps.measures.language_column import Languages
from corpusmill.corpus.conversations import has_outline, outline_in, with_sayings, with_spans

if TYPE_CHECKING:
    from corpusmill.clean.steps.measures.words import WordMeasure

#: From what the turns of some conversations say, and the row of each, to what they are to say.
Rewrite = Callable[[pa.Array, Ints], pa.Array]


class Draft:
    def __init__(self, batch: pa.RecordBatch) -> None:
        self.batch = batch
        self._live = text_sizes(batch["dropped"]) == 0
        #: Empty where a reader dropped the document, so that it costs the steps nothing.
        self.texts: pa.Array = self._live_or(batch["text"], "")
        #: By row: the `meta` of each conversation whose outline has changed.
        self.metas: dict[int, str] = {}
        self.columns: dict[str, Any] = {}
        self._waiting: list[WordMeasure] = []
        self._stored: pa.Array | None = None

    @property
    def languages(self) -> Languages:
        return Languages.of(self.columns["language"])

    def zeros(self, dtype: str) -> NDArray[Any]:
        return np.zeros(len(self.batch), dtype)

    @cached_property
    def is_conversation(self) -> Flags:
        found: Flags = has_outline(self.batch["meta"]) & self._live
        return found

    def rewrite(self, texts: pa.Array, of_sayings: Rewrite | None = None) -> None:
        """Take these texts. A conversation that has changed goes through `of_sayings`, or without that stays whole."""
        self.measure_waiting()
        if self.is_conversation.any():
            is_changed = self.is_conversation & values(compute("not_equal", texts, self.texts))
            is_left = is_changed & (text_sizes(texts) > 0)
            if not of_sayings:
                texts = compute("if_else", is_changed, self.texts, texts)
            elif is_left.any():
                texts = replaced(texts, is_left, self._said_anew(is_left, of_sayings))
        self.texts, self._stored = texts, None

    def _said_anew(self, is_changed: Flags, of_sayings: Rewrite) -> pa.Array:
        rows = np.flatnonzero(is_changed).tolist()
        texts = [self.texts[row].as_py() for row in rows]
        metas = [self.metas.get(row) or self.batch["meta"][row].as_py() for row in rows]
        spans = [outline.spans for meta in metas if (outline := outline_in(meta))]
        sayings = [text[start:end] for text, own in zip(texts, spans, strict=True) for start, end in own]
        new = iter(of_sayings(pa.array(sayings, pa.string()), np.repeat(rows, list(map(len, spans)))).to_pylist())
        for number, (row, own) in enumerate(zip(rows, spans, strict=True)):
            texts[number], moved = with_sayings(texts[number], own, list(islice(new, len(own))))
            self.metas[row] = with_spans(metas[number], moved)
        return pa.array(texts, pa.string())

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
