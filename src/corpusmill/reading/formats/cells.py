"""Delimited rows: where one ends, which a job must know at any place of a file, and its cells, which `csv` reads."""

import csv
import re
import sys
from codecs import BOM_UTF8
from functools import cache
from io import BytesIO
from itertools import chain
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

#: Before a letter or a digit, a backslash is text, which `csv` would drop.
_LONE_BACKSLASH = re.compile(r"(\\\\)|\\(?=[\w\x80-\xff])")
csv.field_size_limit(sys.maxsize)


class Dialect(NamedTuple):
    delimiter: str
    quoted: bool = True
    escape: Escape = "double"
    #: Whether its writer puts a space after each delimiter.
    spaced: bool = False

    @property
    def is_plain(self) -> bool:
        """Whether every line is a row, and every delimiter ends a cell."""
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


@cache
def grammar(dialect: Dialect) -> Grammar:
    mark, inside = dialect.mark, _BETWEEN_QUOTES[dialect.escape]
    opening = (rb' *+"' if dialect.spaced else b'"') if dialect.quoted else rb"(?!)"
    bare = rb"[^%s\n]*+" % mark
    if dialect.escape == "backslash":
        bare = rb"(?:[^%s\r\n\\]++|\\[\s\S]|\r(?!\r*\n))*+" % mark
    cell = rb'(?:%s%s"|(?!%s)%s)' % (opening, inside, opening, bare)
    cells = rb"(?:%s%s)*+" % (cell, mark)
    row = rb"%s%s\r*+" % (cells, cell)
    unfinished = rb"(?:%s|%s%s%s)\\?\Z" % (row, cells, opening, inside)
    return Grammar(
        LINE if dialect.is_plain else re.compile(row + rb"(?:\n|\Z)"),
        re.compile(rb"(?:%s\n|(?!%s)[^\n]*+\n)*+" % (row, unfinished)),
    )


def cells_of(dialect: Dialect, row: bytes) -> list[bytes]:
    """The cells of one row. Raises `csv.Error` for broken quotes."""
    row = row.removeprefix(BOM_UTF8)
    has_escapes = dialect.escape == "backslash" and b"\\" in row
    if not has_escapes and not (dialect.quoted and b'"' in row):
        return plain_cells(dialect, row)
    if dialect.escape == "spark":
        row = _with_doubled_quotes(dialect, row)
    # By lines and as Latin-1, which gives the bytes back as they were, a large row is not held again.
    lines = (line.replace(b"\r\n", b"\n").decode("latin-1") for line in chain(BytesIO(row), [b"\n"]))
    cells = next(
        csv.reader(
            (_LONE_BACKSLASH.sub(r"\\\\", line) for line in lines) if has_escapes else lines,
            delimiter=dialect.delimiter,
            quoting=csv.QUOTE_MINIMAL if dialect.quoted else csv.QUOTE_NONE,
            escapechar="\\" if has_escapes else None,
            skipinitialspace=dialect.spaced,
            strict=True,
        )
    )
    return [cell.encode("latin-1") for cell in cells]


def plain_cells(dialect: Dialect, row: bytes) -> list[bytes]:
    """The cells of a row whose quotation marks are text."""
    cells = row.removeprefix(BOM_UTF8).rstrip(b"\r\n").split(dialect.delimiter.encode())
    return [cell.removeprefix(b" ") for cell in cells] if dialect.spaced else cells


def likely_cells(dialect: Dialect, row: bytes) -> list[bytes]:
    """The cells of a row, taken plainly if its quotes are broken."""
    try:
        return cells_of(dialect, row)
    except csv.Error:
        return plain_cells(dialect, row)


def _with_doubled_quotes(dialect: Dialect, row: bytes) -> bytes:
    """A row from Spark as `csv` knows it. Spark escapes only within quoted cells, and `csv` would anywhere."""

    def plain(cell: re.Match[bytes]) -> bytes:
        return re.sub(rb'\\([\\"])', lambda escaped: escaped[1].replace(b'"', b'""'), cell[0])

    return re.sub(rb'(?<![^%s]) *"%s"' % (dialect.mark, _BETWEEN_QUOTES["spark"]), plain, row)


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
