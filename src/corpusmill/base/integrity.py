"""Checksums that let a job trust the bytes that another job left.

A work file has a hidden file beside it with an XXH3 for each block, so that a reader checks just what it reads. A JSON
record carries its own checksum as its first field.
"""

import errno
import io
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import xxhash

from corpusmill.errors import UserError

#: Small, since a shard reads only a few kilobytes of each part's slices.
BLOCK_BYTES = 1 << 14
_SUM_BYTES = 8
_STEP_BYTES = 64 * BLOCK_BYTES
_SEAL = re.compile(rb'\{"checksum": "([0-9a-f]{16})",')


class DamagedFile(UserError):
    """The error for one of the run's own files that is not as its job wrote it."""

    def __init__(self, path: Path, problem: str = "it does not match its checksum") -> None:
        self._report([path], f"{path} is damaged: {problem}.")

    def _report(self, paths: list[Path], finding: str) -> None:
        self.paths, self.finding = paths, finding
        super().__init__(f"{finding} Delete what is damaged, and run again to make it anew.")


class DamagedFiles(DamagedFile):
    def __init__(self, faults: Mapping[Path, str]) -> None:
        listed = ", ".join(f"{path} ({fault})" for path, fault in faults.items())
        self._report(list(faults), f"These files are not as their jobs wrote them: {listed}.")


def sums_file(path: Path) -> Path:
    return path.with_name(f".{path.name}.xxh3")


def remove_with_sums(path: Path) -> None:
    path.unlink(missing_ok=True)
    sums_file(path).unlink(missing_ok=True)


def _block_sums(data: memoryview, first_block: int) -> bytes:
    """The blocks' checksums. Each is seeded with its block's number, so that a block in the wrong place shows."""
    starts = enumerate(range(0, len(data), BLOCK_BYTES), first_block)
    return b"".join([xxhash.xxh3_64_digest(data[start : start + BLOCK_BYTES], number) for number, start in starts])


def write_sums(path: Path, sums: Path) -> str:
    """Write the checksums of a file's blocks. Returns the XXH3 of the whole file."""
    whole = xxhash.xxh3_128()
    with path.open("rb") as file, sums.open("wb") as out:
        while step := file.read(_STEP_BYTES):
            whole.update(step)
            out.write(_block_sums(memoryview(step), (file.tell() - len(step)) // BLOCK_BYTES))
    return whole.hexdigest()


def sums_bytes(file_bytes: int) -> int:
    return -(-file_bytes // BLOCK_BYTES) * _SUM_BYTES


class CheckedFile(io.RawIOBase):
    """A work file that raises `DamagedFile` in place of returning a wrong byte. Without sums it is read as it is."""

    _file = _sums = None

    def __init__(self, path: Path) -> None:
        self._path, self._position = path, 0
        self._file = path.open("rb", buffering=0)
        self.size = os.fstat(self._file.fileno()).st_size
        try:
            self._sums = sums_file(path).open("rb", buffering=0)
        except FileNotFoundError:
            return
        if os.fstat(self._sums.fileno()).st_size != sums_bytes(self.size):
            raise DamagedFile(path, "its size has changed")

    def read_at(self, start: int, size: int) -> memoryview:
        """So many bytes from `start`, or fewer at the end of the file."""
        end = min(start + size, self.size)
        if start >= end:
            return memoryview(b"")
        first, last = start // BLOCK_BYTES, (end - 1) // BLOCK_BYTES + 1
        offset = first * BLOCK_BYTES
        data = self._exactly(self._file, offset, min(last * BLOCK_BYTES, self.size) - offset)
        if self._sums:
            stored = self._exactly(self._sums, first * _SUM_BYTES, (last - first) * _SUM_BYTES)
            if _block_sums(data, first) != stored:
                raise DamagedFile(self._path)
        return data[start - offset : end - offset]

    def _exactly(self, file: io.FileIO | None, start: int, size: int) -> memoryview:
        assert file
        data = b""
        try:
            # One call gives 2 GB at most.
            while len(data) < size and (more := os.pread(file.fileno(), size - len(data), start + len(data))):
                data += more
        except OSError as error:
            if error.errno != errno.EIO:
                raise
            raise DamagedFile(self._path, "the disk cannot read it") from None
        if len(data) < size:
            raise DamagedFile(self._path, "its size has changed")
        return memoryview(data)

    def read_buffer(self, size: int = -1) -> memoryview:
        """The next bytes. Arrow calls this in place of `read`, which spares a copy."""
        data = self.read_at(self._position, self.size if size < 0 else size)
        self._position += len(data)
        return data

    def read(self, size: int | None = -1) -> bytes:
        return bytes(self.read_buffer(-1 if size is None else size))

    def readinto(self, buffer: Any) -> int:
        data = self.read_buffer(len(buffer))
        buffer[: len(data)] = data
        return len(data)

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._position = offset + (0, self._position, self.size)[whence]
        return self._position

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def close(self) -> None:
        for file in filter(None, (self._file, self._sums)):
            file.close()
        super().close()


def open_checked(path: Path) -> io.BufferedReader:
    """A buffered `CheckedFile`, for reading from start to end, as by lines."""
    return io.BufferedReader(CheckedFile(path), _STEP_BYTES)


def write_sealed(path: Path, record: bytes) -> None:
    """Write a JSON object that is not empty with its checksum, by renaming, so that no reader meets half of it."""
    fields, partial = record.removeprefix(b"{"), path.with_name(f"{path.name}.partial")
    path.parent.mkdir(parents=True, exist_ok=True)
    partial.write_bytes(b'{"checksum": "%s",%s' % (xxhash.xxh3_64_hexdigest(fields).encode(), fields))
    partial.replace(path)


def has_seal(record: bytes) -> bool:
    return bool(_SEAL.match(record))


def read_sealed(path: Path) -> bytes:
    """A record's bytes. Raises `DamagedFile` if it has a checksum that they do not match."""
    seal = _SEAL.match(record := path.read_bytes())
    if seal and seal[1].decode() != xxhash.xxh3_64_hexdigest(memoryview(record)[seal.end() :]):
        raise DamagedFile(path)
    return record
