"""Bytes to text. A file that is not UTF-8 is in the encoding that the user states, or else in chardet's guess."""

import codecs
import re
from collections import deque
from functools import cache

UTF8 = "utf-8"
#: Stray bytes in UTF-8 are nearly always text pasted from Windows-1252.
WESTERN = "cp1252"
#: The mark of little-endian UTF-32 begins like the first.
WIDE_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)
_BYTE_ORDERS = {"utf-16": ["utf-16-le", "utf-16-be"], "utf-32": ["utf-32-le", "utf-32-be"]}
#: Each has a superset that reads the same bytes alike, and also those that a file may have further on.
_SUBSETS = ["ascii", "iso8859-1", "iso8859-9", "shift_jis", "euc_kr"]
_STEP = 1 << 20
#: With this many characters for each stray byte, the rest of a file is not looked at.
_CONVINCING = 100
#: Bytes beyond ASCII that are this rare count as strays.
_BYTES_PER_STRAY = 10_000
#: How ISO-2022 shifts from ASCII to Japanese or Korean. It needs only seven bits, so it is valid UTF-8 too.
ISO_2022_SHIFT = re.compile(rb"\x1b\$[@AB()]")
_STRAYS = re.compile("[\udc80-\udcff]+")


def decode(data: bytes, stated: str | None = None) -> str:
    """A whole file as text, without its byte-order mark."""
    codec = codec_for(data, stated)
    text = decode_utf8(data, codec_for_strays(stated) or WESTERN) if codec == UTF8 else data.decode(codec, "replace")
    return text.removeprefix("\ufeff")


def decode_utf8(data: bytes, other: str = WESTERN) -> str:
    """UTF-8, in which stray bytes and whole lines may be in the `other` encoding."""
    if data.decode(UTF8, "ignore").isascii():
        return data.decode(other, "replace")
    if other == WESTERN:
        return _with_strays(data, other)
    return "".join(_line_in_either(line, other) for line in data.splitlines(keepends=True))


def _with_strays(data: bytes, other: str) -> str:
    def read(strays: re.Match[str]) -> str:
        return strays[0].encode(errors="surrogateescape").decode(other, "replace")

    return _STRAYS.sub(read, data.decode(errors="surrogateescape"))


def _line_in_either(line: bytes, other: str) -> str:
    """In Cyrillic and Asian encodings, some pairs of bytes are UTF-8 by chance, so they are judged by their line."""
    characters, stray_bytes = read_as_utf8(line)
    return _with_strays(line, other) if characters >= 2 * stray_bytes else line.decode(other, "replace")


def extends_ascii(codec: str) -> bool:
    """Whether its text can share a file with UTF-8. That of UTF-16 and ISO-2022 cannot."""
    ascii_only = bytes(range(128)) + b"\x1b$B"
    return ascii_only.decode(codec, "replace") == ascii_only.decode()


def is_wide(codec: str) -> bool:
    return _codec_named(codec).startswith(tuple(_BYTE_ORDERS))


@cache
def codec_for_strays(stated: str | None) -> str | None:
    """The stated encoding, where it can explain bytes that are not UTF-8 in a file that otherwise is."""
    codec = _codec_named(stated or UTF8)
    return codec if codec != UTF8 and extends_ascii(codec) else None


def claimed_codec(name: str) -> str | None:
    """The codec for what a file says of itself. None for an unknown name, and for one that adds nothing to a guess."""
    try:
        codec = _codec_named(name)
        b"a".decode(codec)
    except (LookupError, UnicodeError):
        return None
    # Files that claim Latin-1 use Windows' curly quotes, and editors keep a claim of UTF-8 when they save otherwise.
    return {"iso8859-1": WESTERN, "ascii": None, UTF8: None}.get(codec, codec)


def _codec_named(name: str) -> str:
    return codecs.lookup(name).name.removesuffix("-sig")


def is_utf8(data: bytes) -> bool:
    """Holds a megabyte of decoded text at a time."""
    try:
        if len(data) <= _STEP:
            data.decode()
        elif not data.isascii():
            steps = (data[at : at + _STEP] for at in range(0, len(data), _STEP))
            deque(codecs.iterdecode(steps, UTF8), maxlen=0)
    except UnicodeDecodeError:
        return False
    return True


def codec_for(data: bytes, stated: str | None) -> str:
    """The codec for a file, or for the start of one.

    A byte-order mark and evident UTF-8 outrank `stated`, so that one setting serves a folder of mixed files.
    """
    if data.startswith(WIDE_MARKS):
        return _guess(data)
    characters, stray_bytes = read_as_utf8(data)
    if data.startswith(codecs.BOM_UTF8) or characters >= max(1, stray_bytes):
        return UTF8
    # A line feed in UTF-16 has a zero byte, so such a file is one of the others in the folder.
    if stated and is_wide(stated) and b"\n" in data and b"\0" not in data:
        return UTF8
    if stated:
        name = _codec_named(stated)
        return _guess(data, _BYTE_ORDERS[name]) if name in _BYTE_ORDERS else name
    is_ascii_with_strays = stray_bytes <= max(1, len(data) // _BYTES_PER_STRAY) and b"\0" not in data
    return UTF8 if is_ascii_with_strays and not ISO_2022_SHIFT.search(data) else _guess(data)


def read_as_utf8(data: bytes) -> tuple[int, int]:
    """Its characters beyond ASCII, and its stray bytes. chardet would rule UTF-8 out at the first of those."""
    characters = stray_bytes = 0
    decoder = codecs.getincrementaldecoder(UTF8)("ignore")
    for start in () if data.isascii() else range(0, len(data), _STEP):
        step = data[start : start + _STEP]
        text = decoder.decode(step)
        characters += len(text) - len(text.encode("ascii", "ignore"))
        stray_bytes += len(step) - len(text.encode())
        if characters > _CONVINCING * max(1, stray_bytes):
            break
    return characters, stray_bytes


def _guess(data: bytes, among: list[str] | None = None) -> str:
    import chardet

    default = among[0] if among else WESTERN
    found = chardet.detect(
        data,
        encoding_era=chardet.EncodingEra.MODERN_WEB | chardet.EncodingEra.LEGACY_ISO,
        max_bytes=len(data) + 1,
        prefer_superset=False,  # It would read ISO 8859-2 as Windows-1250, which moves ą and ś.
        exclude_encodings=_SUBSETS,
        compat_names=False,
        include_encodings=among,
        no_match_encoding=default,
        empty_input_encoding=default,
    )
    # It names no encoding for what looks binary. The readers refuse such files by their zero bytes.
    return found["encoding"] or (default if among else UTF8)
