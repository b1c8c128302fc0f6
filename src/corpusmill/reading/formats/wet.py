"""`format: wet`: Common Crawl's extracted text. Position: the record's offset in the uncompressed file."""

from __future__ import annotations

from typing import TYPE_CHECKING

from corpusmill.errors import UserError
from corpusmill.reading.context import Block
from corpusmill.reading.formats.warc_records import RecordReader, kind_of, meta_of, records

if TYPE_CHECKING:
    from corpusmill.reading.rows import Rows


class WetReader(RecordReader):
    def parse(self, block: Block, rows: Rows) -> None:
        for headers, ending in records(block.data):
            kind = kind_of(headers)
            if kind == "conversion":
                text = self.utf8(block.data[headers.end() : ending.start()], block)
                rows.add(block, block.offset + headers.start(1), text, meta_of(headers))
            elif kind == "response":
                raise UserError(f"{block.file} holds raw web pages (WARC). Set `format: warc` on the source.")
            else:
                self.reading.counts["other_warc_records"][kind] += 1
