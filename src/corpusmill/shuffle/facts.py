"""What `layout` and `gather` record."""

from corpusmill.base.facts import Facts
from corpusmill.corpus.shards import ShardSize


class SplitSize(Facts):
    documents: int
    bytes: int
    shards: int
    #: How far the shard furthest from the mean size is from it, as a share. `None` without shards.
    deviation: float | None = None


class SourceShare(Facts):
    epochs: float
    train_bytes: int


class LayoutFacts(Facts):
    #: By name, in the order that numbers them.
    shards: dict[str, ShardSize]
    splits: dict[str, SplitSize]
    sources: dict[str, SourceShare]
    #: The bytes of the largest document.
    largest: int
    #: The shards in a bucket of `regroup`. At 1, that stage is not needed.
    bucket_width: int
    #: What documents hold beside their text, such as `meta`: all copies together, and the most of any one.
    field_bytes: int = 0
    largest_fields: int = 0
    #: How many rounds each shuffled shard is read in.
    rounds: int = 1


class GatherFacts(Facts):
    #: The `scatter` jobs whose files hold any document.
    scattered: list[str]
