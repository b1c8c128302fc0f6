"""The splits, and the names and sizes of their shards."""

from collections.abc import Mapping

from corpusmill.base.facts import Facts
from corpusmill.corpus.accounts import Tally

SPLITS = ("train", "valid", "test")


def shard_name(split: str, number: int) -> str:
    return f"{split}_{number:05}"


def split_of(shard: str) -> str:
    return shard.rpartition("_")[0]


def number_of(shard: str) -> int:
    return int(shard.rpartition("_")[2])


class ShardSize(Facts):
    documents: int
    #: Of all its text, and of its largest document's.
    bytes: int
    largest: int


def without(shards: Mapping[str, ShardSize], removed: Mapping[str, Tally]) -> dict[str, ShardSize]:
    """Those that have a document left. `largest` stays as an upper bound."""
    left = {}
    for name, size in shards.items():
        gone = removed.get(name, Tally())
        if size.documents > gone.documents:
            left[name] = ShardSize(size.documents - gone.documents, size.bytes - gone.bytes, size.largest)
    return left
