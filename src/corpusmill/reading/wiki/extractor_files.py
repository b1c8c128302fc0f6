"""WikiExtractor's two kinds of record, `<doc>` elements and JSON lines."""

import codecs
import re
from collections.abc import Iterator
from typing import Any, BinaryIO

import orjson

from corpusmill.errors import UserError
from corpusmill.reading.context import Record

# The attributes are not escaped, so this is not XML: a title may hold quotation marks.
_OPENING = re.compile(
    r'<doc id="(?P<id>[^"]*)"(?: revid="(?P<revid>[^"]*)")? url="(?P<url>[^"]*)" title="(?P<title>.*)">'
)
_ESCAPES = {"&lt;": "<", "&gt;": ">", "&amp;": "&"}


def read_documents(stream: BinaryIO, *, file: str) -> Iterator[Record]:
    """The records in valid UTF-8, each at the number of its first line. The title is no part of the text."""
    lines = _lines(stream)
    for number, line in lines:
        if opening := _OPENING.fullmatch(line.strip()):
            fields: Any = {name: value for name, value in opening.groupdict().items() if value is not None}
            fields["text"] = _body(lines, file, number)
        elif line.startswith("{"):
            try:
                fields = orjson.loads(line)
            except orjson.JSONDecodeError:
                fields = {}
            if not isinstance(fields.get("text"), str):
                raise UserError(
                    f"{file}, line {number}: not a whole JSON record with a `text`. Extract the file again."
                )
        elif line.strip():
            raise UserError(
                f"{file}, line {number}: expected `<doc id=…>` or a JSON record, found {line[:60]!r}. "
                "Check that the source's paths hold only WikiExtractor's output."
            )
        else:
            continue
        title = str(fields.get("title", ""))
        text = _unescape(fields.pop("text")).strip()
        # `<doc>` records always repeat the title, and the JSON of older versions does too.
        first, _, rest = text.partition("\n")
        if _unescape(title) == first and rest[:1] in ("", "\n"):
            text = rest.strip()
        yield Record(file, number, text, title, fields, dropped="" if text else "empty")


def _lines(stream: BinaryIO) -> Iterator[tuple[int, str]]:
    for number, data in enumerate(stream, 1):
        yield number, data.removeprefix(codecs.BOM_UTF8).rstrip(b"\r\n\x1a").decode()


def _body(lines: Iterator[tuple[int, str]], file: str, start: int) -> str:
    body: list[str] = []
    for _, line in lines:
        if line == "</doc>":
            return "\n".join(body)
        if _OPENING.fullmatch(line):
            break
        body.append(line)
    raise UserError(f"{file}, line {start}: this <doc> has no `</doc>`, so the file is cut short. Extract it again.")


def _unescape(text: str) -> str:
    for escape, character in _ESCAPES.items():
        text = text.replace(escape, character)
    return text
