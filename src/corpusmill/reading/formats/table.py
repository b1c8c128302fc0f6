"""What the start of a delimited file says about all its rows."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

from corpusmill.reading.formats.cells import NO_DELIMITER, Dialect, likely_cells, next_row
from corpusmill.reading.settings import Escape


@dataclass
class Table:
    """The layout of a delimited file."""

    delimiter: str
    header: list[str]
    quoted: bool = True
    escape: Escape = "double"
    #: Whether its writer puts a space after each delimiter.
    spaced: bool = False
    #: By its name or by `delimiter`. With one column, nothing else tells.
    called_tsv: bool = False
    #: False while neither `quoted` nor the sample has settled what quotation marks mean.
    settled: bool = True
    #: The columns that hold numbers in most of the first rows.
    numeric: list[int] = field(default_factory=list)

    @cached_property
    def dialect(self) -> Dialect:
        return Dialect(self.delimiter, self.quoted, self.escape, self.spaced)

    @cached_property
    def is_tsv(self) -> bool:
        """Whether its rows may hold quotation marks as plain text."""
        return self.delimiter == "\t" or (self.delimiter == NO_DELIMITER and self.called_tsv)

    @cached_property
    def least(self) -> int:
        """The cells that a row needs. A header that ends with the delimiter asks for no further one."""
        return 1 + max(index for index, name in enumerate(self.header) if name.strip())

    def split(self, row: bytes) -> list[bytes]:
        return likely_cells(self.dialect, row)

    def fits(self, cells: list[bytes]) -> bool:
        return len(cells) >= self.least and not any(cells[len(self.header) :])

    def rows(self, data: bytes) -> Iterator[bytes]:
        """Those that are not blank lines."""
        at = 0
        while row := next_row(self.dialect, data, at):
            at += len(row)
            if not row.isspace():
                yield row
