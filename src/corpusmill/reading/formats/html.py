"""`format: html`: the main text of a page in each file. Position: 0."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

from corpusmill.reading.context import Block, Member, Reading
from corpusmill.reading.formats.base import Reader
from corpusmill.reading.formats.doubts import Doubt
from corpusmill.reading.formats.plain import path_field
from corpusmill.reading.web.limits import MOST_BYTES, TOO_SLOW
from corpusmill.reading.web.pages import Html, Page, PageExtractor, reason_not_to_parse

if TYPE_CHECKING:
    from corpusmill.reading.rows import Rows


#: Pages are handed over together, since taking turns with the other process for each costs a fifth of the time.
_BATCH_BYTES, _BATCH_RECORDS = 4_000_000, 500


class _Waiting(NamedTuple):
    block: Block
    position: int
    meta: dict[str, str]
    #: A page, or the reason why the record is dropped.
    content: Html | str


class PageReader(Reader):
    def __init__(self, reading: Reading) -> None:
        super().__init__(reading)
        self._extractor = PageExtractor(self.source.page_extractor)
        self._waiting: list[_Waiting] = []
        self._bytes = 0

    def add_page(
        self, block: Block, position: int, meta: dict[str, str], page: Html, rows: Rows, dropped: str = ""
    ) -> None:
        reason = dropped or reason_not_to_parse(page.data)
        content = reason or page._replace(charset=page.charset or self.source.encoding or "")
        self._waiting.append(_Waiting(replace(block, data=b""), position, meta, content))
        self._bytes += 0 if reason else len(page.data)
        if self._bytes >= _BATCH_BYTES or len(self._waiting) >= _BATCH_RECORDS:
            self.flush(rows)

    def add_bad(self, block: Block, position: int, line: int, why: str, content: bytes, rows: Rows) -> None:
        self.flush(rows)
        rows.bad(block, position, line, why, content)

    def flush(self, rows: Rows) -> None:
        waiting, self._waiting, self._bytes = self._waiting, [], 0
        pages = iter(self._extractor.extract([each.content for each in waiting if isinstance(each.content, Html)]))
        for block, position, meta, content in waiting:
            page = next(pages) if isinstance(content, Html) else Page(dropped=content)
            if page.dropped == TOO_SLOW:
                Doubt.SLOW_PAGE.note(self.reading, block.file)
            rows.add(block, position, page.text, meta, title=page.title, dropped=page.dropped)

    def close(self) -> None:
        self._extractor.close()


class HtmlReader(PageReader):
    def blocks(self, member: Member) -> Iterator[Block]:
        data = member.stream.fill(b"", MOST_BYTES + 1)
        for _ in member.stream:  # Damage may lie beyond.
            pass
        yield Block(member.name, member.rank, {}, data)

    def parse(self, block: Block, rows: Rows) -> None:
        if block.data.startswith(b"WARC/"):
            self.add_bad(block, 0, 1, "a WARC file, which needs `format: warc`", block.data[:100], rows)
        else:
            self.add_page(block, 0, path_field(block), Html(block.data, ""), rows)
