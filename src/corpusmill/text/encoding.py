"""Bytes to text, in whatever encoding a file was saved."""

import codecs
import re
from collections import deque

UTF8 = "utf-8"
#: UTF-32 comes first, since its little-endian mark begins with UTF-16's.
_MARKS = {
    codecs.BOM_UTF8: UTF8,
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}
#: Files that pass for the first are usually the second, which reads them the same and has more characters.
_SUPERSETS = {"iso8859-1": "cp1252", "iso8859-9": "cp1254", "shift_jis": "cp932", "euc_kr": "cp949"}
_DETECTION_BYTES = 50_000
_STEP = 1 << 20
_FEW_ACCENTS = re.compile(rb"[\0-\x7f]*+(?:[\x80-\xff]{1,2}+(?:[\0-\x7f]++|\Z)){1,5}")


def _as_windows_1252(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return error.object[error.start : error.start + 1].decode("cp1252", "replace"), error.start + 1


codecs.register_error("as_windows_1252", _as_windows_1252)


def decode(data: bytes, encoding: str | None) -> str:
    """A whole file as text, without its byte-order mark. See `detect` for the meaning of `encoding`."""
    found = detect(data, encoding)
    return (decode_utf8(data) if found == UTF8 else data.decode(found, "replace")).removeprefix("\ufeff")


def decode_utf8(data: bytes) -> str:
    """Stray bytes in UTF-8 are nearly always text pasted from Windows-1252, and are read as that."""
    return data.decode(UTF8, "as_windows_1252")


def is_utf8(data: bytes) -> bool:
    try:
        if len(data) <= _STEP:
            data.decode()
        elif not data.isascii():
            deque(codecs.iterdecode((data[at : at + _STEP] for at in range(0, len(data), _STEP)), UTF8), maxlen=0)
    except UnicodeDecodeError:
        return False
    return True


def detect(data: bytes, encoding: str | None) -> str:
    """The codec for a file, or for the start of one.

    A byte-order mark or evident UTF-8 outranks `encoding`, so that one setting serves a folder of mixed files.
    """
    for mark, codec in _MARKS.items():
        if data.startswith(mark):
            return codec
    stated = codecs.lookup(encoding).name if encoding else None
    if stated in (None, "utf-16") and (wide := _unmarked_utf16(data[:4096])):
        return wide
    if stated in ("utf-16", "utf-32"):
        return f"{stated}-le"
    if stated and stated.startswith(("utf-16", "utf-32")):
        return stated
    if stated == "utf-8-sig" or (not data.isascii() and _mostly_utf8(data)):
        return UTF8
    return stated or (UTF8 if data.isascii() else _legacy(data))


def _unmarked_utf16(start: bytes) -> str | None:
    """Spaces, digits and Latin letters put a zero into every other byte."""
    even, odd = start[::2].count(0), start[1::2].count(0)
    if max(even, odd) > len(start) / 16 and min(even, odd) < max(even, odd) / 10:
        codec = "utf-16-be" if even > odd else "utf-16-le"
        return None if re.search("[\0-\x08]", start.decode(codec, "ignore")) else codec
    return None


def _mostly_utf8(data: bytes) -> bool:
    """Legacy Chinese and Japanese form valid sequences by chance, but fewer than they leave stray bytes."""
    valid = stray = 0
    decoder = codecs.getincrementaldecoder(UTF8)("ignore")
    for start in range(0, len(data), _STEP):
        chunk = data[start : start + _STEP]
        text = decoder.decode(chunk)
        valid += len(text) - len(text.encode("ascii", "ignore"))
        stray += len(chunk) - len(text.encode())
        if valid > 100 * max(1, stray):
            break
    return valid >= stray


def _legacy(data: bytes) -> str:
    if _FEW_ACCENTS.fullmatch(data):  # Too little for statistics, which would read "café" as Greek.
        return "cp1252"
    import chardet

    # The detector reads only so much, so it gets the lines that hold the evidence.
    evidence = b"\n".join(line for line in data.splitlines() if not line.isascii())[:_DETECTION_BYTES]
    eras = chardet.EncodingEra.MODERN_WEB | chardet.EncodingEra.LEGACY_ISO
    guess = chardet.detect(evidence, encoding_era=eras, compat_names=False)["encoding"]
    name = codecs.lookup(guess or "cp1252").name
    return _SUPERSETS.get(name, name)
