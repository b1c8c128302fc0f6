"""The splits, and the names of their shards."""

SPLITS = ("train", "valid", "test")


def split_of(shard: str) -> str:
    return shard.rpartition("_")[0]


def number_of(shard: str) -> int:
    return int(shard.rpartition("_")[2])
