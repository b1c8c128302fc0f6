"""The settings of `outputs.nanotron`."""

from corpusmill.outputs.settings import Output


class Nanotron(Output):
    """Nanotron's `.ds` files."""

    holds_tokens = has_plain_tokens = True
