"""What the quotation marks of a delimited file mean, and the rows that could be read in two ways."""

import re
from dataclasses import replace
from functools import cache
from itertools import islice
from typing import Literal

from corpusmill.base.errors import UserError
from corpusmill.reading.formats.cells import Dialect, grammar, is_strict
from corpusmill.reading.formats.table import Table

ESCAPED_QUOTE = b'\\"'
#: How far a cell is followed past a line that ends with an escaped quote.
LOOKAHEAD = 1 << 16
#: So many rows with quotation marks are enough to judge a file by.
_WITNESSES = 300

#: The one reading that explains a row of TSV, or "both".
Verdict = Literal["quoted", "plain", "both"]


def with_quoting(table: Table, header: bytes, body: bytes) -> Table:
    """A TSV file's table, with what its header and its first whole lines prove about quotation marks."""
    if b'"' not in header and b'"' not in body:
        return replace(table, settled=False)
    rows = list(islice((row for row in table.rows(body) if b'"' in row), _WITNESSES))
    if ESCAPED_QUOTE in body:
        # Backslashes make a quoted file look plain.
        rows = [row for row in rows if is_strict(table.dialect, row) or _inner_quote(table.dialect).search(row)]
    verdicts = {verdict_on(table, row) for row in rows}
    if (b'"' in header and is_strict(table.dialect, header)) or _quotes_every_row(table, body):
        verdicts.add("quoted")
    if "plain" not in verdicts:
        return replace(table, settled="quoted" in verdicts)
    if "quoted" not in verdicts or (_lines_fit(table, body) and not all(_is_whole(table, row) for row in rows)):
        return replace(table, quoted=False)
    return replace(table, settled=False)


def verdict_on(table: Table, row: bytes) -> Verdict | None:
    """None for a row that is broken either way."""
    fits_plainly = _lines_fit(table, row)
    if not _is_whole(table, row):
        return "plain" if fits_plainly else None
    if not fits_plainly:
        return "quoted"
    if not is_strict(table.dialect, row):
        return "plain"
    return "quoted" if is_one_line(row) and _had_to_be_quoted(table, row) else "both"


def is_one_line(row: bytes) -> bool:
    return b"\n" not in row.rstrip()


def _had_to_be_quoted(table: Table, row: bytes) -> bool:
    """Excel also quotes a cell with a comma, and other programs an empty one."""
    cells = grammar(table.dialect).cell.findall(table.delimiter.encode() + row.rstrip(b"\r\n"))
    quoted = b"".join(inside for inside, _ in cells)
    return not quoted or b'"' in quoted or b"\r" in quoted or (b"," in quoted and row.endswith(b"\r\n"))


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
    return re.compile(rb'[^"]{0,%d}+(?!%s)"%s' % (LOOKAHEAD, opens_a_cell, cell_end))


def looks_escaped(table: Table, row: bytes, data: bytes, end: int) -> bool:
    """Whether a row that holds `\\"` and stops at `end` makes sense only if the backslash escapes the quote."""
    if not is_strict(table.dialect, row) or not table.fits(table.split(row)):
        return not _inner_quote(table.dialect).search(row)
    return row.rstrip().endswith(ESCAPED_QUOTE) and _cell_that_goes_on(table.dialect).match(data, end) is not None


def undecided_from(data: bytes, end: int) -> int | None:
    """The last quote before `end`, if `looks_escaped` would have to look past `end` to judge its row."""
    last = data.rfind(b'"', max(0, end - LOOKAHEAD - 3), end)
    return last if last > 0 and data.startswith((b'\\"\n', b'\\"\r\n'), last - 1) else None


def unclear_escape(place: str, table: Table) -> UserError:
    plain = ", or `quoted: false` if quotation marks are plain text" if table.tabbed else ""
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
