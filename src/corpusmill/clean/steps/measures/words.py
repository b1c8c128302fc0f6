"""Measurements that need the texts cut into words."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from corpusmill.base.text import arrays
from corpusmill.base.text.numbers import Columns, Ints
from corpusmill.clean.steps.measures.language_column import Languages
from corpusmill.clean.steps.measures.lexing import Tokens

#: A longer document is measured on its beginning, which bounds memory.
MEASURED_BYTES = 500_000


@dataclass(frozen=True)
class Words:
    """A few texts, cut into words."""

    tokens: Tokens
    languages: Languages
    #: The bytes of each whole text.
    sizes: Ints

    def scaled_up(self, counts: Ints) -> Ints:
        """Counts of what was measured, scaled to the whole texts."""
        return counts * np.maximum(self.sizes, MEASURED_BYTES) // MEASURED_BYTES


WordMeasure = Callable[[Words], Columns]


def measure_words(texts: pa.Array, languages: Languages, measures: Sequence[WordMeasure]) -> Columns:
    data, offsets = arrays.flat(texts)
    pieces: defaultdict[str, list[NDArray[Any]]] = defaultdict(list)
    # An empty batch must still give the columns.
    for chunk in list(arrays.chunks(offsets)) or [slice(0, 0)]:
        bounds = offsets[chunk.start : chunk.stop + 1]
        measured_bounds = arrays.snapped(data, np.minimum(bounds, bounds[0] + MEASURED_BYTES))
        words = Words(Tokens(arrays.strings(data, measured_bounds)), languages[chunk], np.diff(bounds))
        for measure in measures:
            for name, column in measure(words).items():
                pieces[name].append(column)
    return {name: np.concatenate(columns) for name, columns in pieces.items()}
