"""What a mix has drawn: the records of `layout` and `remove`, and the shards that follow from them."""

from collections.abc import Mapping
from typing import Any

from msgspec.structs import replace

from corpusmill.base.facts import Facts
from corpusmill.engine.accounts import Account, Tally
from corpusmill.engine.project import Project

SPLITS = ("train", "valid", "test")
REMOVED = "removed"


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

    def without(self, removed: Mapping[str, Tally], train_bytes: Mapping[str, int]) -> "LayoutFacts":
        """The layout after each shard's and source's loss. A shard that loses all is left out, and none is renamed."""
        shards = {}
        for name, size in self.shards.items():
            if size.documents > (gone := removed.get(name, Tally())).documents:
                shards[name] = ShardSize(size.documents - gone.documents, size.bytes - gone.bytes, size.largest)
        splits = {}
        for split, before in self.splits.items():
            left = [size for name, size in shards.items() if split_of(name) == split]
            documents, text_bytes = sum(size.documents for size in left), sum(size.bytes for size in left)
            splits[split] = SplitSize(documents, text_bytes, len(left), before.deviation if left else None)
        sources = {
            name: SourceShare(share.epochs, share.train_bytes - train_bytes.get(name, 0))
            for name, share in self.sources.items()
        }
        return replace(self, shards=shards, splits=splits, sources=sources)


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


_NO_REMOVALS = RemoveFacts({}, {}, {}, 0, 0, [])


def layout_of(project: Project) -> LayoutFacts:
    return project.job("layout").awaited().facts(LayoutFacts)


def removals_of(project: Project) -> RemoveFacts:
    return project.job("remove").awaited().facts(RemoveFacts) if project.config.remove else _NO_REMOVALS


def removal_key(removed: Tally | None) -> dict[str, Any]:
    """A job's own share of what `remove` takes, so that a longer list runs it again only if that grows."""
    return {"without": [removed.documents, f"{removed.digest:x}"]} if removed else {}


def drawn_of(project: Project) -> LayoutFacts:
    """The layout without what `remove` takes."""
    layout, removals = layout_of(project), removals_of(project)
    if not removals.shards:
        return layout
    # The ledgers are remembered for good, so their ids stay distinct.
    return project.remember((id(layout), id(removals)), lambda: layout.without(removals.shards, removals.train_bytes))


def drawn_accounts(project: Project) -> dict[str, Account]:
    """What the shards hold of each source, as `kept` and `repeated`."""
    return project.job("remove" if project.config.remove else "layout").ledger.accounts


def shards_of(project: Project, split: str | None = None) -> dict[str, ShardSize]:
    """The shards of one split or of all, by name, such as `train_00000`."""
    shards = drawn_of(project).shards
    if split is None:
        return shards
    return project.remember(
        (id(shards), split), lambda: {name: size for name, size in shards.items() if split_of(name) == split}
    )
