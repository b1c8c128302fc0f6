"""Text on its way to a console, a log or a report."""

import re
from collections.abc import Sequence

from corpusmill.base.addresses import without_secrets

#: What a terminal obeys, but for tab and line feed: C0, DEL and C1, and the embeddings, overrides and isolates of
#: bidirectional text. Also the surrogates of a file name that is not UTF-8, which cannot be printed at all.
CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """The text without the secrets of its URLs, and with control characters spelled out. It is idempotent."""
    return without_secrets(spelled_out(text))


def spelled_out(text: str) -> str:
    """The text with control characters spelled out. A document's URLs stay as a trainer gets them."""
    return CONTROL.sub(lambda found: ascii(found[0])[1:-1], text)


def table(rows: Sequence[Sequence[str]]) -> list[str]:
    """Lines with the first column to the left, the last as it comes, and the others to the right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return [
        "  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:-1], widths[1:]), row[-1]]).rstrip() for row in rows
    ]
