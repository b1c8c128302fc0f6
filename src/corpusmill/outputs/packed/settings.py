"""The settings of `outputs.packed`."""

from corpusmill.base.settings import Field
from corpusmill.outputs.settings import Output


class Packed(Output):
    """Rows of tokens of one length in Parquet, for `datasets`."""

    seq_length: int = Field(2048, ge=2, le=1 << 22, description="Tokens per row.")
    holds_tokens = True
    must_match = "seq_length"
