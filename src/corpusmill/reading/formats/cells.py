"""The grammar of delimited rows: where one ends, and what its cells hold."""

import re
from codecs import BOM_UTF8
from collections.abc import Callable
from functools import cache, partial
from typing import NamedTuple

from corpusmill.reading.settings import Escape

#: Stands in where a file has one column, so that commas stay text.
NO_DELIMITER = "\x1f"
LINE = re.compile(rb"[^\n]*+\n|[^\n]++")
#: What a cell may hold and still be empty. DOS ends a file with the last.
BLANK = b" \t\x1a"
_BETWEEN_QUOTES = {
    "double": rb'[^"]*+(?:""[^"]*+)*+',
    "spark": rb'[^"\\]*+(?:\\[\s\S][^"\\]*+)*+',
    "backslash": rb'[^"\\]*+(?:(?:\\[\s\S]|"")[^"\\]*+)*+',
}

Splitter = Callable[[bytes], list[bytes]]


class Dialect(NamedTuple):
    delimiter: str
    quoted: bool = True
    escape: Escape = "double"

    @property
    def is_plain(self) -> bool:
        """Every line is a row, and every delimiter ends a cell."""
        return not self.quoted and self.escape != "backslash"

    @property
    def mark(self) -> bytes:
        """The delimiter, for a pattern."""
        return re.escape(self.delimiter).encode()


class Grammar(NamedTuple):
    #: One well-formed row.
    row: re.Pattern[bytes]
    #: Any run of complete rows. A malformed row is one line long, where the `csv` module would let its open quote
    #: swallow the rows after it.
    rows: re.Pattern[bytes]
    #: A delimiter and its cell, in the first group if it is quoted and otherwise in the second.
    cell: re.Pattern[bytes]


@cache
def grammar(dialect: Dialect) -> Grammar:
    mark, inside = dialect.mark, _BETWEEN_QUOTES[dialect.escape]
    opening = rb' *+"' if dialect.quoted else rb"(?!)"
    bare = rb"[^%s\n]*+" % mark
    if dialect.escape == "backslash":
        bare = rb"(?:[^%s\r\n\\]++|\\[\s\S]|\r(?!\r*\n))*+" % mark
    cell = rb'(?:%s%s" *+|(?!%s)%s)' % (opening, inside, opening, bare)
    cells = rb"(?:%s%s)*+" % (cell, mark)
    row = rb"%s%s\r*+" % (cells, cell)
    unfinished = rb"(?:%s|%s%s%s)\\?\Z" % (row, cells, opening, inside)
    return Grammar(
        LINE if dialect.is_plain else re.compile(row + rb"(?:\n|\Z)"),
        re.compile(rb"(?:%s\n|(?!%s)[^\n]*+\n)*+" % (row, unfinished)),
        re.compile(rb'%s(?:%s(%s)" *+(?=%s|\r*+\n|\Z)|(%s))' % (mark, opening, inside, mark, bare)),
    )


@cache
def splitter(dialect: Dialect, space: bytes = b"") -> Splitter:
    """From a row to its cells. `space` is what the file's writer puts after each delimiter."""
    delimiter, quoted = dialect.delimiter.encode(), dialect.quoted
    find_cells = grammar(dialect).cell.findall

    def split(row: bytes) -> list[bytes]:
        row = row.rstrip(b"\r\n").removeprefix(BOM_UTF8).replace(b"\r\n", b"\n")
        if not quoted or b'"' not in row:
            return [cell.removeprefix(space) for cell in row.split(delimiter)] if space else row.split(delimiter)
        row = delimiter + row
        return [bare.removeprefix(space) or inside.replace(b'""', b'"') for inside, bare in find_cells(row)]

    return split if dialect.escape == "double" or dialect.is_plain else _unescaping_splitter(dialect, space)


def _unescaping_splitter(dialect: Dialect, space: bytes) -> Splitter:
    find_cells, in_any_cell = grammar(dialect).cell.findall, dialect.escape == "backslash"
    # Before any other character, a backslash is text.
    escape = re.compile(rb'\\([^\w\x80-\xff])|"(")' if in_any_cell else rb'\\([\\"])()')
    unescape = partial(escape.sub, rb"\1\2")

    def split(row: bytes) -> list[bytes]:
        # An escaped line break may be the last character of a row.
        row = dialect.delimiter.encode() + (row if in_any_cell else row.rstrip(b"\r\n")).removeprefix(BOM_UTF8)
        pairs = ((inside, bare.removeprefix(space)) for inside, bare in find_cells(row))
        cells = ((unescape(bare) if in_any_cell else bare) or unescape(inside) for inside, bare in pairs)
        return [cell.replace(b"\r\n", b"\n") for cell in cells]

    return split


def end_of_rows(dialect: Dialect, data: bytes, limit: int) -> int:
    """Where the last row that is complete within `limit` bytes ends."""
    complete = grammar(dialect).rows.match(data, 0, limit)
    return complete.end() if complete else 0


def next_row(dialect: Dialect, data: bytes, at: int) -> bytes:
    """The row that starts there, or its first line if it is malformed. Empty at the end."""
    match = grammar(dialect).row.match(data, at) or LINE.match(data, at)
    return match[0] if match else b""


@cache
def _strict_row(dialect: Dialect) -> re.Pattern[bytes]:
    cell = rb'(?: *+"%s" *+|[^"%s\n]*+)' % (_BETWEEN_QUOTES[dialect.escape], dialect.mark)
    return re.compile(rb"(?:%s)?%s(?:%s%s)*+\r*+\n?" % (BOM_UTF8, cell, dialect.mark, cell))


def is_strict(dialect: Dialect, row: bytes) -> bool:
    """Whether a program that quotes could have written it: no quotation mark stands outside a quoted cell."""
    return _strict_row(dialect).fullmatch(row) is not None


def is_blank(cells: list[bytes]) -> bool:
    return not any(cell.strip(BLANK) for cell in cells)
