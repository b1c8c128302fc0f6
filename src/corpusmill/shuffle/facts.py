"""What `layout`, `remove` and `gather` record."""

from corpusmill.base.facts import Facts
from corpusmill.corpus.accounts import Tally
from corpusmill.corpus.shards import ShardSize

REMOVED = "removed"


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
    #: By source, what only a pass over its index can tell: its `Limits` where it gives a count of held-out documents,
    #: and its `Ration.drawn` under a budget in tokens.
    limits: dict[str, tuple[int, int]] = {}  # noqa: RUF012
    drawn: dict[str, float] = {}  # noqa: RUF012


class RemoveFacts(Facts):
    #: What leaves each shard that loses anything, with repeats.
    shards: dict[str, Tally]
    #: The same for the documents that dedup kept of each source, whether the mix draws on them or not.
    sources: dict[str, Tally]
    #: What each source gives less to training.
    train_bytes: dict[str, int]
    entries: int
    #: How many of those matched no document, and the first of them.
    unmatched_count: int
    unmatched: list[str]


class GatherFacts(Facts):
    #: The `scatter` jobs whose files hold any document.
    scattered: list[str]
