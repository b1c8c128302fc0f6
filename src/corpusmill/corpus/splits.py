"""Which of a source's documents are held out."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from corpusmill.base.text.numbers import Hashes, Ints
from corpusmill.config import Config
from corpusmill.corpus.draws import TEST, TRAIN, VALID, cutoff, draw, limit_of
from corpusmill.corpus.index import KEPT, IndexRows, SourceIndex
from corpusmill.errors import UserError


class Limits(NamedTuple):
    """The draws below which documents are held out. The splits grow from opposite ends, so neither moves the other."""

    valid: int
    test: int


def _draws(rows: IndexRows, config: Config) -> Hashes:
    keys = rows["id"] if config.shards.split_by == "id" else np.column_stack([rows["as_read"]] * 2)
    return draw(keys, config.seed, "split")


def splits(rows: IndexRows, config: Config, limits: Limits) -> NDArray[np.uint8]:
    """`TRAIN`, `VALID` or `TEST` for each row."""
    draws = _draws(rows, config)
    result = np.full(len(rows), TRAIN, np.uint8)
    result[draws < np.uint64(limits.valid)] = VALID
    result[~draws < np.uint64(limits.test)] = TEST
    return result


def limits_by_share(config: Config, source: str) -> Limits:
    return Limits(*(limit_of(config.held_out_share(source, split)) for split in Limits._fields))


def limits_of(index: SourceIndex, config: Config) -> Limits:
    """Reads the index where the source gives a count."""
    limits = limits_by_share(config, index.source)
    for split in ("test", "valid"):
        if count := config.sources[index.source].held_out_count(split):
            limits = limits._replace(**{split: _limit_for(count, split, index, config, limits)})
    return limits


def _limit_for(count: int, split: str, index: SourceIndex, config: Config, others: Limits) -> int:
    def candidates() -> Iterator[tuple[Hashes, Ints]]:
        for _, rows in index.chunks():
            free = (rows["verdict"] == KEPT) & (splits(rows, config, others) == TRAIN)
            draws = _draws(rows[free], config)
            yield draws if split == "valid" else ~draws, np.ones(len(draws), np.int64)

    if (available := sum(len(draws) for draws, _ in candidates())) < count:
        raise UserError(
            f"sources.{index.source}.{split}_documents is {count:,}, but cleaning, dedup and the other held-out split "
            f"leave the source {available:,} documents. Lower it, or give a share with `{split}`."
        )
    return cutoff(candidates, count)
