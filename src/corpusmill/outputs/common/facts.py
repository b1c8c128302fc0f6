"""What the stages of several outputs record."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import Any

from corpusmill.base.facts import Facts

#: Of the files that hold bare ids.
TOKEN_SUFFIXES = (".bin", ".ds")


class TokenCounts(Facts, kw_only=True):
    tokens: int
    vocab_size: int
    #: Empty for a file that joins others.
    tokens_by_source: dict[str, int] = {}  # noqa: RUF012
    #: By source: the documents that each of its settings put control tokens into, and those that have each special
    #: token as mere text.
    encoded: dict[str, dict[str, int]] = {}  # noqa: RUF012
    #: By source: the tokens in each language, and the documents by the number of binary digits in their length.
    languages: dict[str, dict[str, int]] = {}  # noqa: RUF012
    length_bits: dict[str, dict[int, int]] = {}  # noqa: RUF012


class TokenTally:
    """What a job counts as it encodes."""

    def __init__(self, copied: TokenCounts | None = None) -> None:
        self.by_source = Counter(copied.tokens_by_source if copied else {})
        self.languages: defaultdict[str, Counter[str]] = defaultdict(Counter)
        self.length_bits: defaultdict[str, Counter[int]] = defaultdict(Counter)
        if copied:
            self.languages.update({source: Counter(counts) for source, counts in copied.languages.items()})
            self.length_bits.update({source: Counter(counts) for source, counts in copied.length_bits.items()})

    def documents(self) -> Counter[str]:
        """Their number by source."""
        return Counter({source: lengths.total() for source, lengths in self.length_bits.items()})

    def fields(self, vocab_size: int, encoded: Mapping[str, Mapping[str, int]] | None = None) -> dict[str, Any]:
        """Those of `TokenCounts`."""
        kinds = {source: dict(+Counter(counts)) for source, counts in (encoded or {}).items()}
        return {
            "tokens": self.by_source.total(),
            "vocab_size": vocab_size,
            "tokens_by_source": dict(self.by_source),
            "encoded": {source: counts for source, counts in kinds.items() if counts},
            "languages": {source: dict(counts) for source, counts in self.languages.items()},
            "length_bits": {source: dict(counts) for source, counts in self.length_bits.items()},
        }


class TokenFileFacts(TokenCounts):
    dtype: str
    #: The token that parts the documents. In llm.c's files, that may be the BOS token.
    eod_id: int | None


class ExampleFigures(Facts):
    """The counts of one file of BERT or ELECTRA examples."""

    #: Its path under `output_dir`.
    file: str
    examples: int
    positions: int
    padding: int
    random_pairs: int
    tokens_reached: int


class ExampleFacts(TokenCounts):
    lengths: dict[int, ExampleFigures]


class DocumentFacts(Facts):
    #: By source, the names in its documents' `meta`.
    meta_fields: dict[str, list[str]] | None = None
