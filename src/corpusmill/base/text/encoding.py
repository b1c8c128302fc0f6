"""Bytes to text: by a byte-order mark, as UTF-8, in the encoding that is stated, or else in chardet's guess."""

import codecs
from collections import deque
from collections.abc import Iterator

UTF8 = "utf-8"
#: The mark of little-endian UTF-32 begins like that of UTF-16.
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: UTF8,
}
#: Each has a superset that reads the same bytes alike, and also those that a file may have further on.
_SUBSETS = ["ascii", "iso8859-1", "iso8859-9", "shift_jis", "euc_kr"]
_STEP = 1 << 20


def decode(data: bytes, stated: str | None = None) -> str:
    """A whole file as text, without its byte-order mark."""
    return data.decode(known_codec(data, stated) or guess_codec(data), "replace").removeprefix("\ufeff")


def known_codec(data: bytes, stated: str | None) -> str | None:
    """The codec for a file or its start, unless that takes a guess.

    A byte-order mark and UTF-8 outrank `stated`, so that one setting serves a folder in which some files have those.
    """
    if marked := next((codec for mark, codec in _MARKS.items() if data.startswith(mark)), None):
        return marked
    if stated and codec_named(stated) in ("utf-16", "utf-32"):
        stated = None  # Without its mark, `utf-16` does not say in which order the bytes come.
    characters, stray_bytes = (0, 0) if data.isascii() else read_as_utf8(data)
    # UTF-16 without a mark, and the shifts of ISO-2022, are valid ASCII too.
    is_ascii = not stray_bytes and b"\0" not in data and b"\x1b$" not in data
    if characters >= max(1, stray_bytes) or (is_ascii and not stated):
        return UTF8
    return stated and codec_named(stated)


def guess_codec(data: bytes) -> str:
    import chardet

    found = chardet.detect(
        data,
        encoding_era=chardet.EncodingEra.MODERN_WEB | chardet.EncodingEra.LEGACY_ISO,
        max_bytes=len(data) + 1,
        prefer_superset=False,  # It would read ISO 8859-2 as Windows-1250, which moves ą and ś.
        exclude_encodings=_SUBSETS,
        compat_names=False,
    )
    # It names no encoding for what looks binary. The readers refuse such files by their zero bytes.
    return found["encoding"] or UTF8


def codec_named(name: str) -> str:
    return codecs.lookup(name).name.removesuffix("-sig")


def claimed_codec(name: str) -> str | None:
    """The codec for what a file says of itself. None for an unknown name, and for one that adds nothing to a guess."""
    try:
        codec = codec_named(name)
        b"a".decode(codec)
    except (LookupError, UnicodeError):
        return None
    # Files that claim Latin-1 use Windows' curly quotes, and editors keep a claim of UTF-8 when they save otherwise.
    return {"iso8859-1": "cp1252", "ascii": None, UTF8: None}.get(codec, codec)


def extends_ascii(codec: str) -> bool:
    """Whether its text can share a file with UTF-8. That of UTF-16 and ISO-2022 cannot."""
    ascii_only = bytes(range(128)) + b"\x1b$B"
    return ascii_only.decode(codec, "replace") == ascii_only.decode()


def is_utf8(data: bytes) -> bool:
    """Whether it is valid UTF-8. A megabyte of decoded text is held at a time."""
    try:
        if len(data) <= _STEP:
            data.decode()
        elif not data.isascii():
            deque(codecs.iterdecode(_steps(data), UTF8), maxlen=0)
    except UnicodeDecodeError:
        return False
    return True


def read_as_utf8(data: bytes) -> tuple[int, int]:
    """Its characters beyond ASCII, and its stray bytes. chardet would rule UTF-8 out at the first of those."""
    characters = valid_bytes = 0
    decoder = codecs.getincrementaldecoder(UTF8)("ignore")
    for text in map(decoder.decode, _steps(data)):
        characters += len(text) - len(text.encode("ascii", "ignore"))
        valid_bytes += len(text.encode())
    return characters, len(data) - valid_bytes


def _steps(data: bytes) -> Iterator[bytes]:
    return (data[start : start + _STEP] for start in range(0, len(data), _STEP))
