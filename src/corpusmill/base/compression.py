"""The standard library's zstd, which Python has from 3.14 on."""

import sys
from pathlib import Path

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

__all__ = ["zstd", "zstd_window", "zstd_writer"]


def zstd_writer(path: Path, level: int = 1) -> zstd.ZstdFile:
    """A work file to write. It has a frame even without data, or it would pass for cut off."""
    file = zstd.ZstdFile(path, "w", level=level)
    file.write(b"")
    return file


def zstd_window(head: bytes) -> int:
    """The bytes that unpacking a frame holds, by its header (RFC 8878)."""
    if len(head) < 6 or not head.startswith(b"\x28\xb5\x2f\xfd"):
        return 0
    if head[4] & 0x20:  # A single segment.
        return zstd.get_frame_info(head).decompressed_size or 0
    exponent, eighths = divmod(head[5], 8)
    return (8 + eighths) << (7 + exponent)
