"""What the stages of several outputs record."""

from corpusmill.base.facts import Facts


class TokenCounts(Facts, kw_only=True):
    tokens: int
    vocab_size: int
    #: Empty for a file that joins others.
    tokens_by_source: dict[str, int] = {}  # noqa: RUF012


class TokenFileFacts(TokenCounts):
    dtype: str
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
