"""What `clean` and `concatenate` record."""

import msgspec

from corpusmill.base.facts import Facts

EXCERPT_CHARS = 600


class CleanFacts(Facts):
    #: Documents by kind of change.
    repairs: dict[str, int]
    #: What the documents hold beside their text, such as `meta`: in all, and the most of any one.
    field_bytes: int = 0
    largest_fields: int = 0
    has_words: bool = True


class Excerpt(Facts):
    id: str
    file: str
    position: int
    title: str
    text: str
    source: str | None = None


class LengthBin(Facts):
    least: int = msgspec.field(name="from")
    most: int = msgspec.field(name="to")
    documents: int


class MegatronCounters(Facts):
    """Those of Megatron-LM's `cleanup_dataset.py`."""

    documents: int
    written: int
    fixed: int
    foreign: int
    foreign_chars: int
    short: int
    short_chars: int


class ConcatenateFacts(Facts):
    #: Each part's number of rows, in reading order.
    rows: dict[str, int]
    #: What the index's verdicts mean.
    reasons: list[str]
    samples: dict[str, list[Excerpt]]
    #: The documents that passed, in bins of characters that double in width.
    lengths: list[LengthBin]
    languages: dict[str, int]
    repairs: dict[str, int]
    megatron: MegatronCounters | None = None
