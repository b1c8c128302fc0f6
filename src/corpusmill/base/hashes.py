"""Checksums of files and of values."""

import hashlib
from pathlib import Path
from typing import Any

import orjson
import xxhash


def fingerprint(value: Any) -> str:
    return xxhash.xxh3_64_hexdigest(orjson.dumps(value, option=orjson.OPT_SORT_KEYS))


def sha256_of(path: Path) -> str:
    return _checksums_of(path, hashlib.sha256())[0]


def xxh3_of(path: Path) -> str:
    """A checksum that is many times faster than SHA-256, for our own checks."""
    return _checksums_of(path, xxhash.xxh3_128())[0]


def sha256_and_xxh3_of(path: Path) -> list[str]:
    return _checksums_of(path, hashlib.sha256(), xxhash.xxh3_128())


def _checksums_of(path: Path, *digests: Any) -> list[str]:
    with path.open("rb", buffering=0) as file:
        while block := file.read(1 << 18):
            for digest in digests:
                digest.update(block)
    return [digest.hexdigest() for digest in digests]
