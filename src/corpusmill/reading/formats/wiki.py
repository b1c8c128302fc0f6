"""`format: wikipedia` and `format: wikiextractor`: where their records end. `corpusmill.reading.wiki` reads them."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache, partial
from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO, cast

from corpusmill.errors import UserError
from corpusmill.reading import multistream
from corpusmill.reading.archives import UnpackLimit
from corpusmill.reading.context import Block, FileLayout, Member
from corpusmill.reading.formats.base import Reader
from corpusmill.reading.formats.decoding import choose_codec, declared_in_xml
from corpusmill.reading.streams import Damaged, Stream

if TYPE_CHECKING:
    from corpusmill.reading.rows import Rows
    from corpusmill.reading.wiki.pages import Site

_ROOT = b"<mediawiki>"
_PAGE_END = re.compile(rb"(?<=</page>)")
_DOC_START = re.compile(rb"^(?=<doc id=)", re.MULTILINE)
_LINE_START = re.compile(rb"(?<=\n)")
_BODY = re.compile(rb"<page[\s>]|</mediawiki")
_CLOSED = re.compile(rb"</mediawiki\s*>\s*(?:<!--.*?-->\s*|\x1a)*\Z", re.DOTALL)


def site_of(block: Block) -> Site:
    return _site(block.layout["header"], block.file)


@lru_cache(maxsize=8)
def _site(header: str, file: str) -> Site:
    from corpusmill.reading.wiki.dump import read_site

    stream = BytesIO(header.encode() + b"</mediawiki>")
    stream.name = file
    return read_site(stream)


class WikipediaReader(Reader):
    """Reads a dump. Position: the page's offset in the XML, or as `multistream` describes."""

    def encoding(self, sample: bytes, name: str) -> str:
        return choose_codec(sample, name, self.reading, declared_in_xml(sample))

    def layout(self, sample: bytes, name: str) -> tuple[FileLayout, int]:
        body = _BODY.search(sample)
        header = sample[: body.start()] if body else sample
        if b"<!ENTITY" in header:
            raise UserError(
                f"{name} declares XML entities, which are never expanded. Use a dump as MediaWiki wrote it."
            )
        if b"<mediawiki" not in header and not b"<mediawiki".startswith(header):
            raise UserError(f"{name} is not a MediaWiki XML dump. Correct `format`, or add the name to `exclude`.")
        start = max(0, header.find(b"<mediawiki"))
        return {"header": header[start:].decode(errors="replace")}, len(header)

    def boundary(self, data: bytes, layout: FileLayout) -> int:
        end = data.rfind(b"</page>")
        return end + len(b"</page>") if end >= 0 else 0

    def check_end(self, tail: bytes, layout: FileLayout, name: str) -> None:
        if not _CLOSED.search(tail):
            raise Damaged(name, "it ends without the closing </mediawiki> tag")

    def bzip2_blocks(self, name: str, path: Path, start: int = 0, end: int | None = None) -> Iterator[Block]:
        """The pages of the bzip2 streams from `start` to `end`."""
        budget = UnpackLimit(name, path.stat().st_size, self.reading)
        first = next(multistream.segments(path, name, 0, None), (0, iter(())))[1] if start else None
        layout = self.open(Member(name, Stream(first)))[0] if first else None
        tail = b""
        for position, chunks in multistream.segments(path, name, start, end):
            member = Member(name, budget.stream(chunks))
            member.stream.position = position
            if layout is None:
                layout, _ = self.open(member)
            tail = b""
            for block in self.frames(member, layout, 1, to_end=False):
                if self.boundary(block.data, layout):
                    yield block
                elif b"<page>" in (tail := block.data):
                    raise Damaged(name, "a page is cut off")
        if end is None:
            self.check_end(tail, {}, name)

    def close(self) -> None:
        if self.reading.library:
            self.reading.library.close()

    def blocks(self, member: Member) -> Iterator[Block]:
        if self.reading.whole_dumps:
            return iter([Block(member.name, member.rank, {}, b"", stream=member.stream)])
        return super().blocks(member)

    def parse(self, block: Block, rows: Rows) -> None:
        from corpusmill.reading.wiki.dump import read_pages

        reading, start = self.reading, block.offset
        pages = partial(
            read_pages,
            file=block.file,
            source=self.source,
            counts=reading.counts,
            scratch=reading.scratch,
            library=reading.library,
        )
        if block.stream:
            for page in pages(cast(BinaryIO, block.stream), site=None):
                rows.add_record(block, page)
            return
        site, line = site_of(block), block.line
        block.data = block.data.removesuffix(b"\x1a")
        # To keep what can be read, each page is parsed by itself, so that a corrupt one takes no other along.
        for xml in _PAGE_END.split(block.data) if self.source.keep_damaged else [block.data]:
            try:
                for page in pages(BytesIO(_ROOT + xml), site=site, start=start - len(_ROOT), last=False):
                    rows.add_record(block, page)
            except UserError:
                if not self.source.keep_damaged:
                    raise
                rows.bad(block, start, line, "not well-formed XML", xml)
            start, line = start + len(xml), line + xml.count(b"\n")


class WikiExtractorReader(Reader):
    """Reads WikiExtractor's files. Position: the line on which a record starts."""

    def layout(self, sample: bytes, name: str) -> tuple[FileLayout, int]:
        return {"json": sample.lstrip().startswith(b"{")}, 0

    def boundary(self, data: bytes, layout: FileLayout) -> int:
        if layout["json"]:
            return super().boundary(data, layout)
        return max(data.rfind(end) + len(end) if end in data else 0 for end in (b"\n</doc>\n", b"\n</doc>\r\n"))

    def check_end(self, tail: bytes, layout: FileLayout, name: str) -> None:
        if tail.lstrip().startswith(b"<") and not tail.rstrip().endswith(b"</doc>"):
            raise Damaged(name, "its last document has no closing </doc> tag")

    def parse(self, block: Block, rows: Rows) -> None:
        from corpusmill.reading.wiki.extractor_files import read_documents

        following = block.line
        for data in (_LINE_START if block.layout["json"] else _DOC_START).split(block.data):
            line, following = following, following + data.count(b"\n")
            try:
                records = list(read_documents(BytesIO(self.utf8(data, block)), file=block.file))
            except UserError:
                line += data.count(b"\n", 0, len(data) - len(data.lstrip()))
                rows.bad(block, line, line, "not a whole WikiExtractor record", data.strip())
                continue
            for record in records:
                record.position += line - 1
                rows.add_record(block, record)
