"""What the outputs' stages record."""

from corpusmill.base.facts import Facts


class TokenCounts(Facts, kw_only=True):
    tokens: int
    vocab_size: int
    #: Empty for a file that joins others.
    tokens_by_source: dict[str, int] = {}  # noqa: RUF012


class TokenFileFacts(TokenCounts):
    dtype: str
    eod_id: int | None


class SourceDataset(TokenFileFacts):
    documents: int
    #: The source's tokens in the split's shards, repeats included.
    mixed_tokens: int


class BySourceFacts(Facts):
    #: For the sources that have a document in the split, in the order of the config.
    datasets: dict[str, SourceDataset]


class PackedFacts(TokenFileFacts):
    """`tokens` counts those of the dropped partial row too."""

    seq_length: int
    #: The documents that start in that row.
    dropped_documents: int

    @property
    def rows(self) -> int:
        return self.tokens // self.seq_length

    @property
    def dropped_tokens(self) -> int:
        return self.tokens % self.seq_length


class ExampleFigures(Facts):
    """Of one file of BERT or ELECTRA examples."""

    #: Its path under `output_dir`.
    file: str
    examples: int
    positions: int
    padding: int
    random_pairs: int
    tokens_reached: int


class ExampleFacts(TokenCounts):
    lengths: dict[int, ExampleFigures]


class CountBertFacts(Facts):
    #: By sequence length.
    examples: dict[int, int]


class BalanceBertFacts(Facts):
    #: By shard and sequence length: the examples that it gives.
    counts: dict[str, dict[int, int]]
    #: By sequence length: the examples that each shard gets.
    wanted: dict[int, int]


class DocumentFacts(Facts):
    #: By source, the names in its documents' `meta`. Earlier releases recorded none.
    meta_fields: dict[str, list[str]] | None = None


class TextFacts(Facts):
    sentences: int
