"""How well a tokenizer suits a text."""

from collections.abc import Iterable
from itertools import pairwise

import numpy as np
import pyarrow as pa

from corpusmill.base.errors import UserError
from corpusmill.text.arrays import offsets_of
from corpusmill.tokenizer.encoder import Encoder
from corpusmill.tokenizer.facts import SourceFit

EXAMPLE_CHARS = 300
NOTABLE_UNKNOWN_RATE = 0.01


def is_lossless(encoder: Encoder) -> bool:
    """Whether the tokenizer sets out to keep text as it is. BERT and T5 do not."""
    text = "Two  mills,\n\tone Café's"
    return bool(encoder.reference.tokenizer.decode(encoder.encode([text])[0].tolist()) == text)


def measure(encoder: Encoder, batches: Iterable[pa.Array], *, held_out: bool) -> SourceFit:
    """A round trip fails if it changes the text; with a lossy tokenizer, if it changes more than its own rules do."""
    tokenizer, lossless = encoder.reference.tokenizer, is_lossless(encoder)

    def essence(text: str) -> str:
        return "".join((tokenizer.normalizer.normalize_str(text) if tokenizer.normalizer else text).split())

    uses = np.zeros(encoder.vocab_size, np.int64)
    size = passages = failures = 0
    first_text = ""
    for batch in batches:
        ids, lengths = encoder.encode(batch)
        encoder.check(batch, ids, lengths)
        np.add.at(uses, ids, 1)
        for text, (start, stop) in zip(batch.to_pylist(), pairwise(offsets_of(lengths)), strict=True):
            back = tokenizer.decode(ids[start:stop].tolist(), skip_special_tokens=False)
            failures += back != text and (lossless or essence(back) != essence(text))
            size += len(text.encode())
            passages += 1
            first_text = first_text or text
    tokens = int(uses.sum())
    unknown = 0 if encoder.unk_id is None else int(uses[encoder.unk_id])
    return SourceFit(
        bytes=size,
        tokens=tokens,
        bytes_per_token=round(size / max(1, tokens), 3),
        unknown_rate=round(unknown / max(1, tokens), 6),
        vocabulary_use=round(int(np.count_nonzero(uses)) / encoder.vocab_size, 4),
        passages=passages,
        round_trip_failures=failures,
        held_out=held_out,
        example=example(encoder, first_text),
    )


def judge(source: str, fit: SourceFit, max_unknown_rate: float) -> str | None:
    """A warning, if the tokenizer loses some of the source's text. Raises if it loses too much."""
    rate = fit.unknown_rate
    problem = f"{rate:.1%} of the tokens of {source} are the unknown token, so that much of its text is lost."
    if rate > max_unknown_rate:
        raise UserError(
            f"{problem} Load a tokenizer for its language, or train one with enough of it in "
            f"`tokenizer.sample_shares`. To accept it, set `tokenizer.max_unknown_rate: {min(1, rate + 0.01):.2f}`."
        )
    if rate > NOTABLE_UNKNOWN_RATE:
        return problem
    if (changed := fit.round_trip_failures) and not rate:
        return f"The tokenizer loses or changes characters in {changed} of {fit.passages} passages of {source}."
    return None


def example(encoder: Encoder, text: str) -> list[str]:
    """The beginning of a text, cut where its tokens are. Tokens that share a character are shown as one."""
    text = text[:EXAMPLE_CHARS]
    offsets = encoder.reference.tokenizer.encode(text, add_special_tokens=False).offsets
    return [text[start:stop] for start, stop in pairwise(sorted({0, *(stop for _, stop in offsets)}))]
