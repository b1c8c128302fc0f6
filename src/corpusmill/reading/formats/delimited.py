"""`format: csv`, with any delimiter. Position: the line on which a row starts."""

from __future__ import annotations

import re
from codecs import BOM_UTF8
from functools import cache
from itertools import islice
from typing import TYPE_CHECKING

from corpusmill.base.errors import UserError
from corpusmill.reading.context import Block, FileLayout
from corpusmill.reading.formats.base import Reader
from corpusmill.reading.formats.fields import no_such_field, spelled
from corpusmill.text.encoding import decode_utf8

if TYPE_CHECKING:
    from corpusmill.reading.rows import Rows

DELIMITERS = ",\t;|"
#: Reports put a title and notes above the header.
_HEADER_WITHIN = 30
#: Stands in where a file has one column, so that commas stay text.
_NO_DELIMITER = "\x1f"
_LINE = re.compile(rb"[^\n]*+\n|[^\n]++")


@cache
def _grammar(delimiter: str) -> tuple[re.Pattern[bytes], re.Pattern[bytes]]:
    """One well-formed row; and any run of complete rows.

    A malformed row is one line long. The `csv` module would let its open quote swallow the rows after it.
    """
    mark = re.escape(delimiter).encode()
    opened = rb' *+"[^"]*+(?:""[^"]*+)*+'
    cell = rb'(?:%s" *+|(?! *")[^%s\n]*+)' % (opened, mark)
    cells = rb"(?:%s%s)*+" % (cell, mark)
    row = rb"%s%s\r*+" % (cells, cell)
    unfinished = rb"(?:%s|%s%s)\Z" % (row, cells, opened)
    return re.compile(row + rb"(?:\n|\Z)"), re.compile(rb"(?:%s\n|(?!%s)[^\n]*+\n)*+" % (row, unfinished))


@cache
def _cell_pattern(delimiter: bytes) -> re.Pattern[bytes]:
    mark = re.escape(delimiter)
    return re.compile(rb'%s(?: *+"([^"]*+(?:""[^"]*+)*+)" *+(?=%s|\Z)|([^%s]*+))' % (mark, mark, mark))


def _raw_cells(row: bytes, delimiter: bytes, quoted: bool, space: bytes = b"") -> list[bytes]:
    """`space` is what the file's writer puts after each delimiter."""
    row = row.rstrip(b"\r\n").removeprefix(BOM_UTF8).replace(b"\r\n", b"\n")
    if not quoted or b'"' not in row:
        return [cell.removeprefix(space) for cell in row.split(delimiter)]
    row = delimiter + row
    pairs = _cell_pattern(delimiter).findall(row)
    return [bare.removeprefix(space) or inside.replace(b'""', b'"') for inside, bare in pairs]


def _cells(row: bytes, delimiter: str) -> list[str]:
    return list(map(decode_utf8, _raw_cells(row, delimiter.encode(), True)))


def _filled(cells: list[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def _distinct(names: list[str]) -> list[str]:
    result: list[str] = []
    for number, name in enumerate((name.strip() for name in names), 1):
        result.append(name if name and name not in result else f"{name or 'column'}_{number}")
    return result


class CsvReader(Reader):
    def layout(self, sample: bytes, name: str) -> tuple[FileLayout, int]:
        if not sample.strip():
            return {"delimiter": ",", "header": [], "quoted": False}, 0
        if self.source.columns:
            header, start = self.source.columns, 0
            if spelled(self.source.text_field, header) is None:
                raise no_such_field(f"{name}, read with `columns`", self.source.text_field, header)
            delimiter = self.source.delimiter or self._best_delimiter(sample, len(header))
        else:
            header, delimiter, start = self._find_header(sample, name)
        quoted = self.source.quoted
        if quoted is None:
            quoted = delimiter != "\t" or not self._has_bare_quotes(sample[start:], len(header))
        return {"delimiter": delimiter, "header": header, "quoted": quoted}, start

    def _best_delimiter(self, sample: bytes, width: int) -> str:
        def fits(delimiter: str) -> int:
            rows = islice(_grammar(delimiter)[0].finditer(sample), _HEADER_WITHIN)
            return sum(len(_cells(row[0], delimiter)) == width for row in rows)

        return max(DELIMITERS, key=fits) if width > 1 else _NO_DELIMITER

    def _find_header(self, sample: bytes, name: str) -> tuple[list[str], str, int]:
        """The first line that has `text_field` as a cell, and more cells than any title above it.

        Without the second condition, a row of data that holds the word would pass for the header.
        """
        field, above = self.source.text_field, list[dict[str, list[str]]]()
        for line in islice(_LINE.finditer(sample), _HEADER_WITHIN):
            ways = {mark: _cells(line[0], mark) for mark in self.source.delimiter or DELIMITERS}
            for delimiter, cells in sorted(ways.items(), key=lambda way: -len(way[1])):
                found = spelled(field, cells)
                if found is None or any(_filled(earlier[delimiter]) >= _filled(cells) for earlier in above):
                    continue
                if cells.count(found) > 1:
                    raise UserError(f"{name}: two columns are called {found!r}. Rename one of them.")
                return cells, delimiter if len(cells) > 1 else _NO_DELIMITER, line.end()
            if not line[0].lower().startswith((b"sep=", b"#")):
                above.append(ways)
        widest = [max(ways.values(), key=len) for ways in above]
        header = next((cells for cells in widest if _filled(cells) > 1), widest[0] if widest else [])
        raise no_such_field(name, field, header, " If the file has no header, name its `columns`.")

    def _has_bare_quotes(self, body: bytes, width: int) -> bool:
        """Whether every line is a whole row as it stands, while reading quotes as such breaks some row."""
        body = body[: body.rfind(b"\n") + 1]
        if b'"' not in body or any(line.count(b"\t") != width - 1 for line in body.split(b"\n") if line.strip()):
            return False
        at, end = 0, self.boundary(body, {"quoted": True, "delimiter": "\t"})
        while at < end:
            row = _grammar("\t")[0].match(body, at)
            if not row or (row[0].strip() and len(_cells(row[0], "\t")) != width):
                return True
            at = row.end()
        return False

    def boundary(self, data: bytes, layout: FileLayout) -> int:
        if not layout["quoted"] or b'"' not in data:
            return super().boundary(data, layout)
        complete = _grammar(layout["delimiter"])[1].match(data)
        return complete.end() if complete else 0

    def parse(self, block: Block, rows: Rows) -> None:
        delimiter, header, quoted = (block.layout[key] for key in ("delimiter", "header", "quoted"))
        if not header:
            return
        names, width = _distinct(header), len(header)
        column = header.index(spelled(self.source.text_field, header))
        unnamed = [name for name, written in zip(names, header, strict=True) if not written.strip()]
        # A header that ends with the delimiter asks for no further cell.
        least = 1 + max(index for index, written in enumerate(header) if written.strip())
        well_formed = _grammar(delimiter)[0].match if quoted else _LINE.match
        space = b" " if width > 1 and all(name == f" {name.strip()}" for name in header[1:]) else b""
        mark, heading = delimiter.encode(), [name.encode().removeprefix(space) for name in header]
        del names[column]
        data, at, following = block.data, 0, block.line
        while at < len(data) and (match := (regular := well_formed(data, at)) or _LINE.match(data, at)):
            raw = match[0]
            at, line, following = match.end(), following, following + raw.count(b"\n")
            cells = _raw_cells(self.utf8(raw), mark, quoted and regular is not None, space)
            # Spreadsheets write empty rows, and joined files repeat their header.
            if cells == heading or not any(cell.strip(b" \t\x1a") for cell in cells):
                continue
            if not regular and delimiter != "\t":
                rows.bad(block, line, line, "a quoted cell is not closed, or text follows its closing quote", raw)
            elif len(cells) < least or any(cells[width:]):
                rows.bad(block, line, line, f"{len(cells)} cells where the header has {width}", raw)
            else:
                text = cells.pop(column)
                pairs = zip(names, cells, strict=False)
                del raw
                rows.add(
                    block, line, text, {name: cell.decode() for name, cell in pairs if cell or name not in unnamed}
                )
