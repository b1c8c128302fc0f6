"""`format: html`: the main text of a page in each file. Position: 0."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from corpusmill.reading.context import Block, Member, Reading
from corpusmill.reading.formats.base import Reader
from corpusmill.reading.formats.doubts import Doubt
from corpusmill.reading.formats.plain import path_field
from corpusmill.reading.web.limits import MOST_BYTES, TOO_SLOW
from corpusmill.reading.web.pages import PageExtractor

if TYPE_CHECKING:
    from corpusmill.reading.rows import Rows


class PageReader(Reader):
    def __init__(self, reading: Reading) -> None:
        super().__init__(reading)
        self._extractor = PageExtractor(self.source.page_extractor)

    def add_page(
        self, block: Block, position: int, html: bytes, charset: str, meta: dict[str, str], rows: Rows
    ) -> None:
        page = self._extractor.extract(html, charset or self.source.encoding or "")
        if page.dropped == TOO_SLOW:
            Doubt.SLOW_PAGE.note(self.reading, block.file)
        rows.add(block, position, page.text, meta, title=page.title, dropped=page.dropped)

    def close(self) -> None:
        self._extractor.close()


class HtmlReader(PageReader):
    divisible = False

    def blocks(self, member: Member) -> Iterator[Block]:
        data = member.stream.fill(b"", MOST_BYTES + 1)
        for _ in member.stream:  # Damage may lie beyond.
            pass
        yield Block(member.name, member.rank, {}, data)

    def parse(self, block: Block, rows: Rows) -> None:
        if block.data.startswith(b"WARC/"):
            rows.bad(block, 0, 1, "a WARC file, which needs `format: warc`", block.data[:100])
        else:
            self.add_page(block, 0, block.data, "", path_field(block), rows)
