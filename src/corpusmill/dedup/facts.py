"""What `eval_ngrams`, `bands` and `dedup` record."""

from corpusmill.base.facts import Facts
from corpusmill.clean.facts import Excerpt


class ItemCounts(Facts):
    items: int
    #: Those with too few words of their own to match any document.
    too_short: int


class EvalNgramsFacts(Facts):
    #: Each evaluation file's distinct n-grams, in the order that numbers the files.
    files: dict[str, int]
    items: dict[str, ItemCounts] | None = None


class BandsFacts(Facts):
    #: The documents that match an earlier one. `dedup` requests its memory from this count.
    matched: int


class Cluster(Facts):
    documents: int
    first: Excerpt
    copy: Excerpt


class DedupSummary(Facts):
    method: str
    #: Documents by reason.
    removed: dict[str, int]
    clusters: list[Cluster]
    #: Documents by evaluation file.
    contaminated: dict[str, int] | None = None
    evaluation_items: dict[str, ItemCounts] | None = None


class DedupFacts(Facts):
    #: What the final verdicts mean.
    reasons: list[str]
    #: The corpus row of each source's first record.
    starts: dict[str, int]
    #: By source and reason.
    samples: dict[str, dict[str, list[Excerpt]]]
    summary: DedupSummary
