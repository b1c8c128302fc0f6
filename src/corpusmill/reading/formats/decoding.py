"""Files and records as UTF-8, with a count of what had to be converted and a doubt for every guess."""

import codecs
import re
from collections.abc import Iterable, Iterator
from io import BytesIO

from corpusmill.base.text.encoding import (
    ISO_2022_SHIFT,
    UTF8,
    WESTERN,
    WIDE_MARKS,
    claimed_codec,
    codec_for,
    codec_for_strays,
    decode_utf8,
    extends_ascii,
    is_utf8,
    read_as_utf8,
)
from corpusmill.reading.context import Reading
from corpusmill.reading.formats.doubts import Doubt
from corpusmill.reading.streams import chunks_of

_XML_DECLARATION = re.compile(rb"""\s*<\?xml[^>]*?encoding\s*=\s*["']([\w.-]+)["'][^>]*>""")
#: A shorter line may be UTF-8 by chance, as `Ні` in cp1251 and `联通` in GBK are.
_CHARACTERS_BEYOND_CHANCE = 8
_LONGEST_LINE = 8_000_000


def declared_in_xml(data: bytes) -> str | None:
    declaration = _XML_DECLARATION.match(data)
    return claimed_codec(declaration[1].decode()) if declaration else None


def choose_codec(
    sample: bytes, file: str, reading: Reading, declared: str | None = None, *, by_record: bool = False
) -> str:
    """The codec of a file. `by_record` says that the reader repairs each record that is not UTF-8.

    That is preferred where it gives the same text, since it spares any UTF-8 past the sample.
    """
    stated = reading.source.encoding or declared
    codec = codec_for(sample, stated)
    is_repaired_alike = (sample.isascii() and extends_ascii(codec)) if stated else codec == WESTERN
    if codec == UTF8 or (by_record and is_repaired_alike):
        return UTF8
    reading.counts["encodings"][codec] += 1
    if not stated and not sample.startswith(WIDE_MARKS):
        Doubt.GUESSED_ENCODING.note(reading, file, codec)
    return codec


def repaired(record: bytes, file: str, reading: Reading) -> bytes:
    """A record that is not valid UTF-8, in a file that was taken for that."""
    reading.counts["repaired_records"]["not_utf8"] += 1
    stated = codec_for_strays(reading.source.encoding)
    codec = stated or WESTERN
    if not stated:
        Doubt.GUESSED_ENCODING.note(reading, file, codec)
    text = decode_utf8(record, codec)
    if "\ufffd" in text and text.count("\ufffd") > record.count("\ufffd".encode()):
        Doubt.UNDECODABLE.note(reading, file, codec)
    return text.encode()


def whole_file(data: bytes, codec: str, file: str, reading: Reading) -> bytes:
    """Without its byte-order mark."""
    if codec != UTF8:
        data = b"".join(recoded(chunks_of(BytesIO(data)), codec, file, reading))
    elif not is_utf8(data):
        data = repaired(data, file, reading)
    note_iso_2022(data, file, reading)
    return data.removeprefix(codecs.BOM_UTF8)


def note_iso_2022(data: bytes, file: str, reading: Reading) -> None:
    """Its shifts are still there when they start past the sample, or stand among UTF-8."""
    if b"\x1b" in data and ISO_2022_SHIFT.search(data):
        Doubt.ISO_2022.note(reading, file)


def recoded(chunks: Iterable[bytes], codec: str, file: str, reading: Reading) -> Iterator[bytes]:
    """A file in another encoding. Lines that are UTF-8 beyond doubt, as joined files have them, stay as they are."""
    decoder = codecs.getincrementaldecoder(codec)("replace")
    may_be_mixed = extends_ascii(codec)

    def convert(data: bytes, final: bool = False) -> bytes:
        text = decoder.decode(data, final)
        # Unicode's own encodings can hold the character itself.
        if "\ufffd" in text and not codec.startswith("utf"):
            Doubt.UNDECODABLE.note(reading, file, codec)
        return text.encode(errors="replace")

    def convert_line(line: bytes) -> bytes:
        if not line.isascii() and is_utf8(line):
            if read_as_utf8(line)[0] >= _CHARACTERS_BEYOND_CHANCE:
                return line
            Doubt.ALSO_UTF8.note(reading, file, codec)
        return convert(line)

    for chunk in _whole_lines(chunks) if may_be_mixed else chunks:
        if may_be_mixed and read_as_utf8(chunk)[0]:
            yield b"".join(map(convert_line, chunk.splitlines(keepends=True)))
        else:
            yield convert(chunk)
    yield convert(b"", final=True)


def _whole_lines(chunks: Iterable[bytes]) -> Iterator[bytes]:
    held = b""
    for chunk in chunks:
        held += chunk
        end = len(held) if len(held) > _LONGEST_LINE else held.rfind(b"\n") + 1
        yield held[:end]
        held = held[end:]
    yield held
