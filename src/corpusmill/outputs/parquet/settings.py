"""The settings of `outputs.parquet`."""

from corpusmill.outputs.settings import Output


class Parquet(Output):
    """The documents in Parquet, for `datasets` and the Hub."""
