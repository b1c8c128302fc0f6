"""Files and records as UTF-8. A guess is announced, and nothing is guessed for a part of a file."""

import codecs
import re
from collections.abc import Iterable, Iterator
from io import BytesIO

from corpusmill.base.text.encoding import (
    UTF8,
    claimed_codec,
    extends_ascii,
    guess_codec,
    is_utf8,
    known_codec,
    read_as_utf8,
)
from corpusmill.errors import UserError
from corpusmill.reading.context import Reading
from corpusmill.reading.formats.doubts import Doubt
from corpusmill.reading.streams import chunks_of

_XML_DECLARATION = re.compile(rb"""\s*<\?xml[^>]*?encoding\s*=\s*["']([\w.-]+)["'][^>]*>""")
_STRAYS = re.compile("[\udc80-\udcff]+")
#: A shorter line may be UTF-8 by chance, as `Ні` in cp1251 and `联通` in GBK are.
_CHARACTERS_BEYOND_CHANCE = 8


class MixedEncodings(UserError):
    def __init__(self, file: str, data: bytes, at: int = 0) -> None:
        self.problem = (
            f"UTF-8 only in part: see {repr(data[max(0, at - 30) : at + 30])[1:]}. Set `encoding` on the source "
            "to that of the rest, such as cp1252, or to utf-8 to replace the other bytes by U+FFFD"
        )
        super().__init__(f"{file} is {self.problem}.")


def declared_in_xml(data: bytes) -> str | None:
    declaration = _XML_DECLARATION.match(data)
    return claimed_codec(declaration[1].decode()) if declaration else None


def choose_codec(sample: bytes, file: str, reading: Reading, declared: str | None = None) -> str:
    """The codec of a file, by its start and by what it says of itself."""
    known = known_codec(sample, reading.source.encoding or declared)
    codec = known or guess_codec(sample)
    if codec != UTF8:
        reading.counts["encodings"][codec] += 1
        if not known:
            Doubt.GUESSED_ENCODING.note(reading, file, codec)
    return codec


def repaired(record: bytes, file: str, reading: Reading) -> bytes:
    """A record with bytes that are not UTF-8, in a file that was taken for that. They are in the stated encoding."""
    codec = reading.source.encoding or UTF8
    if not reading.source.encoding or not extends_ascii(codec):
        try:
            record.decode()
        except UnicodeDecodeError as error:
            raise MixedEncodings(file, record, error.start) from None
    reading.counts["repaired_records"]["not_utf8"] += 1
    text = "".join(_line_as_text(line, codec) for line in record.splitlines(keepends=True))
    if text.count("\ufffd") > record.count("\ufffd".encode()):
        Doubt.UNDECODABLE.note(reading, file, codec)
    return text.encode()


def _line_as_text(line: bytes, codec: str) -> str:
    """A line that is all in the codec, or only in its stray bytes. Some pairs of bytes are UTF-8 by chance."""
    characters, stray_bytes = read_as_utf8(line)
    if characters < stray_bytes:
        return line.decode(codec, "replace")
    escaped = line.decode(errors="surrogateescape")
    return _STRAYS.sub(lambda strays: strays[0].encode(errors="surrogateescape").decode(codec, "replace"), escaped)


def whole_file(data: bytes, codec: str, file: str, reading: Reading) -> bytes:
    """A file in this codec as UTF-8, without its byte-order mark."""
    if codec != UTF8:
        data = b"".join(recoded(chunks_of(BytesIO(data)), codec, file, reading))
    elif not is_utf8(data):
        data = repaired(data, file, reading)
    return data.removeprefix(codecs.BOM_UTF8)


def recoded(chunks: Iterable[bytes], codec: str, file: str, reading: Reading) -> Iterator[bytes]:
    """A file in another encoding. Where that is stated, lines that are UTF-8 beyond doubt stay as they are."""
    decoder, may_be_mixed = codecs.getincrementaldecoder(codec)("replace"), extends_ascii(codec)

    def convert(data: bytes, final: bool = False) -> bytes:
        try:
            text = decoder.decode(data, final)
        except UnicodeError as error:
            raise UserError(f"{file} cannot be read as {codec}: {error}. Correct `encoding` on the source.") from None
        # Unicode's own encodings can hold the character itself.
        if "\ufffd" in text and not codec.startswith("utf"):
            Doubt.UNDECODABLE.note(reading, file, codec)
        return text.encode(errors="replace")

    def convert_line(line: bytes) -> bytes:
        if line.isascii() or not is_utf8(line):
            return convert(line)
        if read_as_utf8(line)[0] < _CHARACTERS_BEYOND_CHANCE:
            Doubt.ALSO_UTF8.note(reading, file, codec)
            return convert(line)
        if not reading.source.encoding:
            raise MixedEncodings(file, line)
        return line

    for chunk in _whole_lines(chunks) if may_be_mixed else chunks:
        if may_be_mixed and read_as_utf8(chunk)[0]:
            yield b"".join(map(convert_line, chunk.splitlines(keepends=True)))
        else:
            yield convert(chunk)
    yield convert(b"", final=True)


def _whole_lines(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """The chunks, cut at their last line ends. A line that is longer than a chunk is cut too."""
    held = b""
    for chunk in chunks:
        end = chunk.rfind(b"\n") + 1 or len(chunk)
        yield held + chunk[:end]
        held = chunk[end:]
    yield held
