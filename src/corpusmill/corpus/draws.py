"""Seeded draws that depend on one document alone, so that adding a source changes no other document's."""

import numpy as np
import xxhash
from numpy.typing import NDArray

from corpusmill.config import Config
from corpusmill.corpus.index import IndexRows
from corpusmill.text.numbers import scramble

TRAIN, VALID, TEST = range(3)


def draw(ids: NDArray[np.uint64], seed: int, purpose: str) -> NDArray[np.uint64]:
    """A uniform 64-bit number for each id. Draws for different purposes are independent."""
    salt = np.uint64(xxhash.xxh3_64_intdigest(purpose.encode(), seed))
    return scramble(scramble(ids[:, 0] ^ salt) + ids[:, 1])


def below(draws: NDArray[np.uint64], share: float) -> NDArray[np.bool_]:
    return draws < np.uint64(min(int(share * 2**64), 2**64 - 1))


def splits(rows: IndexRows, config: Config) -> NDArray[np.uint8]:
    """`TRAIN`, `VALID` or `TEST` for each row. Depends on `seed` and on `valid`, `test` and `split_by` of `shards`."""
    keys = rows["id"] if config.shards.split_by == "id" else np.column_stack([rows["as_read"]] * 2)
    draws = draw(keys, config.seed, "split")
    result = np.full(len(rows), TRAIN, np.uint8)
    # The two held-out splits grow from opposite ends, so that resizing one leaves the other alone.
    result[below(draws, config.shards.valid)] = VALID
    result[below(~draws, config.shards.test)] = TEST
    return result
