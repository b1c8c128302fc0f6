"""How well a tokenizer suits a text."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from corpusmill.base import units
from corpusmill.text.arrays import offsets_of
from corpusmill.tokenizer.encoder import Encoder

EXAMPLE_CHARS = 300


@dataclass
class Figures:
    #: How often each id occurs.
    counts: NDArray[np.int64]
    bytes: int = 0
    passages: int = 0
    round_trip_failures: int = 0
    first_text: str = ""

    def as_json(self, encoder: Encoder) -> dict[str, Any]:
        tokens = int(self.counts.sum())
        unknown = 0 if encoder.unk_id is None else int(self.counts[encoder.unk_id])
        return {
            "bytes": self.bytes,
            "tokens": tokens,
            "bytes_per_token": round(self.bytes / max(1, tokens), 3),
            "unknown_rate": round(unknown / max(1, tokens), 6),
            "vocabulary_use": round(int(np.count_nonzero(self.counts)) / encoder.vocab_size, 4),
            "passages": self.passages,
            "round_trip_failures": self.round_trip_failures,
        }


def is_lossless(encoder: Encoder) -> bool:
    """Whether the tokenizer sets out to keep text as it is. BERT and T5 do not."""
    text = "Two  mills,\n\tone Café's"
    return bool(encoder.reference.tokenizer.decode(encoder.encode([text])[0].tolist()) == text)


def measure(encoder: Encoder, batches: Iterable[pa.Array]) -> Figures:
    """A round trip fails if it changes the text; with a lossy tokenizer, if it changes more than its own rules do."""
    tokenizer, lossless = encoder.reference.tokenizer, is_lossless(encoder)

    def essence(text: str) -> str:
        return "".join((tokenizer.normalizer.normalize_str(text) if tokenizer.normalizer else text).split())

    figures = Figures(np.zeros(encoder.vocab_size, np.int64))
    for batch in batches:
        ids, lengths = encoder.encode(batch)
        encoder.check(batch, ids, lengths)
        np.add.at(figures.counts, ids, 1)
        for text, (start, stop) in zip(batch.to_pylist(), pairwise(offsets_of(lengths)), strict=True):
            back = tokenizer.decode(ids[start:stop].tolist(), skip_special_tokens=False)
            figures.round_trip_failures += back != text and (lossless or essence(back) != essence(text))
            figures.bytes += len(text.encode())
            figures.passages += 1
            figures.first_text = figures.first_text or text
    return figures


def example(encoder: Encoder, text: str) -> list[str]:
    """The beginning of a text, cut where its tokens are. Tokens that share a character are shown as one."""
    text = text[:EXAMPLE_CHARS]
    offsets = encoder.reference.tokenizer.encode(text, add_special_tokens=False).offsets
    return [text[start:stop] for start, stop in pairwise(sorted({0, *(stop for _, stop in offsets)}))]


def explain_size(input_bytes: int, text_bytes: int, tokens: int, id_bytes: int) -> str:
    return (
        f"{units.size(input_bytes)} of input files leave {units.size(text_bytes)} of text after extraction, cleaning "
        f"and dedup. At {text_bytes / max(1, tokens):.2f} bytes per token that is about {tokens:,} tokens, and at "
        f"{id_bytes} bytes per id about {units.size(tokens * id_bytes)} of token files for each pass over the text."
    )
