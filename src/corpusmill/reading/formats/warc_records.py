"""Where the records of a WARC or WET file end. FastWARC would pass a file that is cut off."""

import re
from collections.abc import Iterator

from corpusmill.errors import UserError
from corpusmill.reading.context import FileLayout, Member
from corpusmill.reading.formats.base import Reader
from corpusmill.reading.streams import Damaged

_HEADERS = re.compile(rb"(?:\xef\xbb\xbf)?\s*+(WARC/\d\.\d+\r?\n(?:[^\r\n]++\r?\n)*+)\r?\n")
_LENGTH = re.compile(rb"\ncontent-length:[ \t]*(\d{1,18})", re.IGNORECASE)
_KIND = re.compile(rb"\nwarc-type[ \t]*:(.*)", re.IGNORECASE)
_RECORD_END = re.compile(rb"\r?\n\r?\n")
_META = {
    "warc-target-uri": "url",
    "warc-date": "date",
    "warc-record-id": "record_id",
    "warc-identified-content-language": "language",
}


def records(data: bytes) -> Iterator[tuple[re.Match[bytes], re.Match[bytes]]]:
    """What stands before and after each record's text, up to the first record that is not whole."""
    at = 0
    while (headers := _HEADERS.match(data, at)) and (length := _LENGTH.search(headers[1])):
        if not (ending := _RECORD_END.match(data, min(headers.end() + int(length[1]), len(data)))):
            return
        yield headers, ending
        at = ending.end()


def kind_of(headers: re.Match[bytes]) -> str:
    found = _KIND.search(headers[1])
    return found[1].decode(errors="replace").strip().lower() if found else ""


def meta_of(headers: re.Match[bytes]) -> dict[str, str]:
    pairs = (line.partition(":") for line in headers[1].decode(errors="replace").split("\n")[1:])
    fields = {name.strip().lower(): value.strip() for name, _, value in pairs}
    return {key: fields[name] for name, key in _META.items() if name in fields}


class RecordReader(Reader):
    def recode(self, member: Member) -> None:
        """The lengths count the bytes as they are."""

    def layout(self, sample: bytes, name: str) -> tuple[FileLayout, int]:
        if not _HEADERS.match(sample) and not b"WARC/".startswith(sample[:5]):
            raise UserError(
                f"{name} does not start with a WARC record in UTF-8. Correct `format`, or add it to `exclude`."
            )
        return {"file": name}, 0

    def boundary(self, data: bytes, layout: FileLayout) -> int:
        end = max((ending.end() for _, ending in records(data)), default=0)
        # Without this, a wrong length would be noticed only at the limit on a record's size.
        if not end and len(data) > 100_000:
            headers = _HEADERS.match(data)
            length = headers and _LENGTH.search(headers[1])
            if not headers or not length or headers.end() + int(length[1]) + 4 <= len(data):
                self.check_end(data, layout, layout["file"])
        return end

    def check_end(self, tail: bytes, layout: FileLayout, name: str) -> None:
        if tail.strip(b" \t\r\n\x1a"):
            raise Damaged(name, "a WARC record is cut off, or its Content-Length is wrong")
