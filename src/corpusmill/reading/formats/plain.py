"""Formats without fields: a document on each line, or in each file."""

from __future__ import annotations

import re
from codecs import BOM_UTF8
from collections.abc import Iterator
from typing import TYPE_CHECKING

from corpusmill.reading.archives import ZIP_MAGIC
from corpusmill.reading.context import Block, Member
from corpusmill.reading.formats.base import Reader
from corpusmill.text.encoding import UTF8, codec_for, is_utf8

if TYPE_CHECKING:
    from corpusmill.reading.rows import Rows

_BINARY = re.compile(rb"%PDF-|PAR1\x15|\xd0\xcf\x11\xe0|\x89PNG|\xff\xd8\xff")


class LinesReader(Reader):
    """Position: the line. Blank lines are not documents."""

    def parse(self, block: Block, rows: Rows) -> None:
        valid, data, block.data = is_utf8(block.data), block.data, b""
        lines = [line.rstrip(b"\r\x1a").removeprefix(BOM_UTF8) for line in data.split(b"\n")]
        del data
        numbers = [number for number, line in enumerate(lines, block.line) if line and not line.isspace()]
        lines = [lines[number - block.line] for number in numbers]
        rows.extend(block, numbers, lines if valid else list(map(self.utf8, lines)))


class TextReader(Reader):
    """Position: 0. An EPUB is read as the text of its chapters."""

    divisible = False

    def blocks(self, member: Member) -> Iterator[Block]:
        data = member.stream.fill(b"", self.reading.record_limit + 1)
        if len(data) > self.reading.record_limit:
            raise self.reading.too_large(f"{member.name}, which is one document")
        if member.stream.damage:
            raise member.stream.damage
        block = Block(member.name, member.rank, {}, data)
        del data
        yield block

    def parse(self, block: Block, rows: Rows) -> None:
        data = block.data
        if data.startswith(ZIP_MAGIC):
            from corpusmill.reading.epub import UnreadableBook, read_epub

            try:
                with self.reading.salvaging():
                    text, meta = read_epub(data, block.file, self.reading)
                    self._add_book(block, text, meta, rows)
            except UnreadableBook as error:
                rows.bad(block, 0, 1, str(error), b"")
        elif _BINARY.match(data):
            rows.bad(block, 0, 1, "not a text file", data[:100])
        else:
            encoding = codec_for(data, self.source.encoding)
            if data.count(0, 0, 4096) > 16 and not encoding.startswith(("utf-16", "utf-32")):
                rows.bad(block, 0, 1, "not a text file", data[:100])
                return
            if encoding != UTF8:
                self.reading.counts["encodings"][encoding] += 1
            del data
            self._add_text(block, encoding, rows)

    def _add_book(self, block: Block, text: str, meta: dict[str, str], rows: Rows) -> None:
        rows.add(block, 0, text, meta)

    def _add_text(self, block: Block, encoding: str, rows: Rows) -> None:
        text = self.utf8(block.data) if encoding == UTF8 else block.data.decode(encoding, "replace").encode()
        text, block.data = text.removeprefix(BOM_UTF8).replace(b"\r\n", b"\n").replace(b"\r", b"\n"), b""
        rows.add(block, 0, text, None, title=block.file.rpartition("/")[2])


class GutenbergReader(TextReader):
    def _add_book(self, block: Block, text: str, meta: dict[str, str], rows: Rows) -> None:
        from corpusmill.reading.books.gutenberg import read_book

        # Blank lines keep the paragraphs from being joined like wrapped lines.
        book = read_book(text.encode(), file=block.file, encoding=UTF8, counts=self.reading.counts)
        book.title, book.meta = meta.get("title", book.title), (book.meta or {}) | meta
        rows.add_record(block, book)

    def _add_text(self, block: Block, encoding: str, rows: Rows) -> None:
        """A book's header may name its encoding, so `read_book` decides for itself."""
        from corpusmill.reading.books.gutenberg import read_book

        counts = self.reading.counts
        rows.add_record(block, read_book(block.data, file=block.file, encoding=self.source.encoding, counts=counts))
