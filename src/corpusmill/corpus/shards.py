"""The splits, and the names and sizes of their shards."""

from corpusmill.base.facts import Facts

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
