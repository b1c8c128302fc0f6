"""Byte streams, and decompression that never ends quietly on a damaged file."""

import bz2
import lzma
from collections.abc import Callable, Iterator
from io import BytesIO, RawIOBase
from pathlib import Path
from typing import IO, Any, NamedTuple

from isal import igzip_lib

from corpusmill.base.compression import zstd
from corpusmill.base.integrity import CheckedFile, sums_file
from corpusmill.errors import UserError

CHUNK = 1 << 18
#: Each member's end copies what is left of the input, and a WET file has a member every few kilobytes.
_INPUT = 1 << 15


class Damaged(UserError):
    """A file that is cut off or corrupt, as opposed to one bad record in a sound file."""

    def __init__(self, file: str, problem: str) -> None:
        super().__init__(
            f"{file} is damaged: {problem}. Fetch or export it again, or set `keep_damaged: true` on the source to "
            "keep what can be read."
        )
        self.file, self.problem = file, problem


class Stream:
    """A forward-only file with look-ahead. Damage is raised once the sound bytes before it have been read."""

    def __init__(self, chunks: Iterator[bytes], position: int = 0) -> None:
        self._chunks, self._held, self._at = chunks, b"", 0
        self.position = position
        self.damage: Damaged | None = None

    def peek(self, size: int) -> bytes:
        missing = size - (len(self._held) - self._at)
        if missing > 0:
            pieces = [self._held[self._at :]] if self._held else []
            try:
                while missing > 0 and (chunk := next(self._chunks, None)) is not None:
                    pieces.append(chunk)
                    missing -= len(chunk)
            except Damaged as damage:
                self.damage = damage
            self._held, self._at = b"".join(pieces), 0
        return self._held[self._at : self._at + size]

    def read(self, size: int = CHUNK) -> bytes:
        data = self.peek(size)
        if size and not data and self.damage:
            raise self.damage
        self._at += len(data)
        self.position += len(data)
        if self._at == len(self._held):
            self._held, self._at = b"", 0
        return data

    def fill(self, start: bytes, size: int) -> bytes:
        """`start` and what follows, up to `size` bytes in all. Unlike `read`, it holds a long run only once."""
        buffer = BytesIO()
        buffer.write(start)
        while self.peek(1) and buffer.tell() < size:
            buffer.write(self.read(min(CHUNK, size - buffer.tell())))
        return buffer.getvalue()

    def __iter__(self) -> Iterator[bytes]:
        return iter(self.read, b"")


def count_of(byte: bytes, data: bytes) -> int:
    """How often a byte occurs. It is four times as fast as `bytes.count`."""
    import numpy as np

    steps = (np.frombuffer(data, np.uint8)[start : start + CHUNK] for start in range(0, len(data), CHUNK))
    return sum(int(np.count_nonzero(step == ord(byte))) for step in steps)


def chunks_of(file: IO[bytes]) -> Iterator[bytes]:
    return iter(lambda: file.read(CHUNK), b"")


def open_input(path: Path) -> RawIOBase:
    """A download that `plan` cut into ranges has sums, and is checked as it is read."""
    return CheckedFile(path) if sums_file(path).exists() else path.open("rb", buffering=0)


def open_range(path: Path, start: int = 0, end: int | None = None) -> Stream:
    def chunks() -> Iterator[bytes]:
        with open_input(path) as file:
            at = file.seek(start)
            while chunk := file.read(CHUNK if end is None else min(CHUNK, end - at)):
                at += len(chunk)
                yield chunk

    return Stream(chunks(), start)


class Codec(NamedTuple):
    name: str
    suffixes: tuple[str, ...]
    magic: tuple[bytes, ...]
    decompressor: Callable[[], Any]


GZIP = Codec("gzip", (".gz", ".tgz"), (b"\x1f\x8b\x08",), lambda: igzip_lib.IgzipDecompressor(igzip_lib.DECOMP_GZIP))
BZIP2 = Codec(
    "bzip2",
    (".bz2", ".tbz2"),
    tuple(b"BZh%d%s" % (level, block) for level in range(1, 10) for block in (b"1AY&SY", b"\x17rE8P\x90")),
    bz2.BZ2Decompressor,
)
XZ = Codec("xz", (".xz", ".txz"), (b"\xfd7zXZ\0",), lzma.LZMADecompressor)
#: pzstd starts with a skippable frame.
ZSTD = Codec(
    "zstd",
    (".zst", ".zstd"),
    (b"\x28\xb5\x2f\xfd", b"\x50\x2a\x4d\x18"),
    lambda: zstd.ZstdDecompressor(options={zstd.DecompressionParameter.window_log_max: 31}),
)
CODECS = (GZIP, BZIP2, XZ, ZSTD)
_CORRUPT: Any = (OSError, EOFError, lzma.LZMAError, zstd.ZstdError, igzip_lib.IsalError)


def codec_of(head: bytes, name: str) -> Codec | None:
    """A file's compression, by content. The name counts only for a file that ends before its signature does."""
    for codec in CODECS:
        if head.startswith(codec.magic):
            return codec
        if name.lower().endswith(codec.suffixes) and any(magic.startswith(head) for magic in codec.magic):
            return codec
    return None


def decompress(stream: Stream, codec: Codec, name: str) -> Iterator[tuple[int, bytes]]:
    """Every member, stream or frame in turn: chunks, each with the offset at which its member starts."""
    data = b""
    while True:
        start, member = stream.position - len(data), codec.decompressor()
        # A decompressor gets its header in one piece.
        data += stream.read(max(0, _INPUT - len(data)))
        while not member.eof:
            starved = member.needs_input and not data and not (data := stream.read(_INPUT))
            try:
                chunk = member.decompress(data, CHUNK)
            except _CORRUPT as error:
                raise Damaged(name, f"the {codec.name} data from byte {start:,} on is corrupt ({error})") from None
            if chunk:
                yield start, chunk
            elif starved and not member.eof:
                raise Damaged(name, f"it ends at byte {stream.position:,}, in the middle of its {codec.name} data")
            data = b""
        # Tape tools and xz pad with zeros.
        data = member.unused_data.lstrip(b"\0")
        while not data:
            if not (more := stream.read(_INPUT)):
                return
            data = more.lstrip(b"\0")
