"""What the quotation marks of a delimited file mean, and the rows that could be read in two ways."""

import re
from collections import Counter
from dataclasses import replace
from functools import cache
from itertools import islice
from typing import Literal

from corpusmill.errors import UserError
from corpusmill.reading.formats.cells import Dialect, end_of_rows, grammar, is_strict, next_row, plain_cells
from corpusmill.reading.formats.table import Table

ESCAPED_QUOTE = b'\\"'
_ESCAPED_AT_LINE_END = re.compile(rb'\\" *\r*\n')
#: How far a cell is followed past a line that ends with an escaped quote.
_LOOKAHEAD = 1 << 16
#: So many rows that have only one reading are enough to judge a file by.
_WITNESSES = 30

#: The one reading that explains a row of TSV, or "both".
Verdict = Literal["quoted", "plain", "both"]


def with_quoting(table: Table, header: bytes, body: bytes) -> Table:
    """A TSV file's table, with what its header and its first whole rows prove about quotation marks."""
    if b'"' not in header and b'"' not in body:
        return replace(table, settled=False)
    rows = (row for row in table.rows(body) if b'"' in row)
    if ESCAPED_QUOTE in body:
        # Backslashes make a quoted file look plain.
        rows = (row for row in rows if is_strict(table.dialect, row) or _inner_quote(table.dialect).search(row))
    judged = ((row, verdict_on(table, row)) for row in rows)
    witnesses = dict(islice(((row, verdict) for row, verdict in judged if verdict in ("quoted", "plain")), _WITNESSES))
    votes = Counter(witnesses.values())
    votes["quoted"] += (b'"' in header and is_strict(table.dialect, header)) or _quotes_every_row(table, body)
    if not votes["plain"]:
        return replace(table, settled=votes["quoted"] > 0)
    is_likely_plain = votes["plain"] > votes["quoted"] or not all(_is_whole(table, row) for row in witnesses)
    if not votes["quoted"] or (is_likely_plain and _lines_fit(table, body)):
        return replace(table, quoted=False)
    return replace(table, settled=False)


def verdict_on(table: Table, row: bytes) -> Verdict | None:
    """The reading that explains a row, or None if it is broken either way."""
    fits_plainly = _lines_fit(table, row)
    if not _is_whole(table, row):
        return "plain" if fits_plainly else None
    if not fits_plainly:
        return "quoted"
    if not is_strict(table.dialect, row):
        return "plain"
    return "quoted" if _had_to_be_quoted(table, row) else "both"


def is_one_line(row: bytes) -> bool:
    return b"\n" not in row.rstrip()


def _had_to_be_quoted(table: Table, row: bytes) -> bool:
    """Whether a program would have quoted it. Excel also quotes a cell with a comma, and others an empty one."""
    pairs = zip(table.split(row), plain_cells(table.dialect, row), strict=False)
    quoted = b"".join(cell for cell, written in pairs if written.startswith(b'"'))
    if b'"' in quoted:
        return True
    return is_one_line(row) and (not quoted or b"\r" in quoted or (b"," in quoted and row.endswith(b"\r\n")))


def _is_whole(table: Table, row: bytes) -> bool:
    return grammar(table.dialect).row.fullmatch(row) is not None and table.fits(table.split(row))


def _lines_fit(table: Table, data: bytes) -> bool:
    return all(table.fits(line.rstrip(b"\r").split(b"\t")) for line in data.split(b"\n") if line.strip())


def _quotes_every_row(table: Table, body: bytes) -> bool:
    lines = list(filter(bytes.strip, body.split(b"\n", _WITNESSES)[:_WITNESSES]))
    return len(lines) > 1 and all(b'"' in line and is_strict(table.dialect, line) for line in lines)


@cache
def _inner_quote(dialect: Dialect) -> re.Pattern[bytes]:
    """One that is neither escaped nor at the edge of a cell. No program that escapes quotes writes it."""
    return re.compile(rb'[^%s\n\\]"[^%s\r\n]' % (dialect.mark, dialect.mark))


@cache
def _cell_that_goes_on(dialect: Dialect) -> re.Pattern[bytes]:
    """The lines up to a quotation mark that closes a cell, though none is open."""
    cell_end = rb"(?=%s|\r*+\n|\Z)" % dialect.mark
    opens_a_cell = rb'(?<=[%s\n])"(?:[^"]++|"")*+"%s' % (dialect.mark, cell_end)
    return re.compile(rb'[^"]{0,%d}+(?!%s)"%s' % (_LOOKAHEAD, opens_a_cell, cell_end))


def looks_escaped(table: Table, row: bytes, data: bytes, end: int) -> bool:
    """Whether a row that holds `\\"` and stops at `end` makes sense only if the backslash escapes the quote."""
    if not is_strict(table.dialect, row) or not table.fits(table.split(row)):
        return not _inner_quote(table.dialect).search(row)
    ends_with_it = _ESCAPED_AT_LINE_END.match(row, row.rfind(b'"') - 1)
    return bool(ends_with_it and _cell_that_goes_on(table.dialect).match(data, end))


def end_of_decided(dialect: Dialect, data: bytes, end: int) -> int:
    """`end`, or the start of a row before it that `looks_escaped` could judge only by what follows."""
    last = data.rfind(b'"', max(0, end - 2 * _LOOKAHEAD), end)
    if last < 1 or not _ESCAPED_AT_LINE_END.match(data, last - 1):
        return end
    start = end_of_rows(dialect, data, last)
    while start + len(row := next_row(dialect, data, start)) <= last:
        start += len(row)
    return start if is_strict(dialect, row) else end


def unclear_escape(place: str, table: Table) -> UserError:
    plain = ", or `quoted: false` if quotation marks are plain text" if table.is_tsv else ""
    return UserError(
        f"{place}: a backslash seems to escape a quotation mark. On the source, set `escape: spark` for a file from "
        f"Spark, `escape: backslash` for one written with an `escapechar`, `escape: double` if backslashes are plain "
        f"text{plain}."
    )


def unclear_quotes(place: str) -> UserError:
    return UserError(
        f"{place}: the quotation marks could enclose a cell or be part of the text. Set `quoted: true` on the source "
        "if they enclose cells, or `quoted: false` if each line is a row as it stands."
    )
