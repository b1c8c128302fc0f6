"""Meeting `mix.budget_tokens`: how far into each source's seeded order of documents a mix has to draw."""

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from corpusmill.base.facts import Facts
from corpusmill.base.text.numbers import Hashes, Ints
from corpusmill.config import Config
from corpusmill.corpus import draws
from corpusmill.corpus.index import KEPT, SourceIndex
from corpusmill.corpus.splits import Limits, splits
from corpusmill.errors import UserError
from corpusmill.shuffle.mixing import epoch_draws
from corpusmill.shuffle.settings import MAX_EPOCHS

#: What `count_tokens` writes for each document that it encoded, by ascending row of the source's index.
COUNTED = np.dtype([("row", "<i8"), ("tokens", "<i8")])
#: Tokens are summed as whole numbers of such fractions, so that no sum depends on the processor.
_FRACTIONS = 1 << 14
_TOLERANCE = 0.01


@dataclass(frozen=True)
class SourceTokens:
    """The tokens of a source's training documents: counted for some, and for the others estimated from their bytes."""

    index: SourceIndex
    config: Config
    limits: Limits
    counted: NDArray[np.void]
    tokens_per_byte: Fraction
    #: Such as the end token.
    added_to_each: int

    def documents(self) -> Iterator[tuple[Hashes, Ints]]:
        """Each one's draw, and its tokens in `_FRACTIONS`."""
        rate = round(self.tokens_per_byte * _FRACTIONS)
        for start, rows in self.index.chunks():
            tokens = rows["bytes"].astype(np.int64) * rate
            counted = self.counted[slice(*self.counted["row"].searchsorted([start, start + len(rows)]))]
            tokens[counted["row"] - start] = counted["tokens"] * _FRACTIONS
            trained = (rows["verdict"] == KEPT) & (splits(rows, self.config, self.limits) == draws.TRAIN)
            yield epoch_draws(rows["id"][trained], self.config), tokens[trained] + self.added_to_each * _FRACTIONS

    @cached_property
    def held(self) -> int:
        return sum(int(tokens.sum()) for _, tokens in self.documents())


class CountFacts(Facts):
    #: Those that were encoded.
    documents: int
    #: Of the ones among them that stand for the others.
    tokens: int
    bytes: int


class Ration(NamedTuple):
    """What one source gives to training."""

    #: For `Mixture`: the whole passes, and the share of draws that has one copy more.
    drawn: float
    #: In passes over its tokens.
    epochs: float
    tokens: int
    wanted: int


def rations(config: Config, sources: dict[str, SourceTokens]) -> dict[str, Ration]:
    """The ration of each source that is trained on. Without weights, the shares are as without a budget."""
    weights = {
        name: Fraction(config.sources[name].weight or (config.sources[name].epochs or 1) * tokens.held)
        for name, tokens in sources.items()
    }
    budget, whole = (config.mix.budget_tokens or 0) * _FRACTIONS, sum(weights.values()) or 1
    return {name: _ration(tokens, round(budget * weights[name] / whole)) for name, tokens in sources.items()}


def _ration(source: SourceTokens, wanted: int) -> Ration:
    if wanted > MAX_EPOCHS * source.held:
        raise UserError(
            f"`mix.budget_tokens` asks for {wanted // _FRACTIONS:,} tokens of sources.{source.index.source}, which has "
            f"{source.held // _FRACTIONS:,} for training and is repeated {MAX_EPOCHS:,} times at most. Lower the "
            "budget or the source's `weight`."
        )
    if not wanted:
        return Ration(0, 0, 0, 0)
    passes, rest = divmod(wanted, source.held)
    limit = draws.cutoff(source.documents, rest) if rest else 0
    beyond = sum(int(tokens[numbers < np.uint64(limit)].sum()) for numbers, tokens in source.documents())
    given = passes * source.held + beyond
    return Ration(passes + limit / 2**64, round(given / source.held, 4), given // _FRACTIONS, wanted // _FRACTIONS)


def shortfall(source: str, ration: Ration) -> str | None:
    """A sentence on why a source misses its share, if it does."""
    if abs(ration.tokens - ration.wanted) <= _TOLERANCE * ration.wanted:
        return None
    return (
        f"sources.{source} gives {ration.tokens:,} training tokens where `mix.budget_tokens` asks for "
        f"{ration.wanted:,}, because its documents stay whole. A larger budget or shorter documents come closer."
    )
