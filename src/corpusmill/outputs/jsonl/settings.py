"""The settings of `outputs.jsonl`."""

from corpusmill.outputs.settings import Output


class Jsonl(Output):
    """The documents as JSON lines."""
