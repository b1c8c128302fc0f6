"""Checksums of files and of values."""

import hashlib
from pathlib import Path
from typing import Any

import orjson
import xxhash


def fingerprint(value: Any) -> str:
    return xxhash.xxh3_64_hexdigest(orjson.dumps(value, option=orjson.OPT_SORT_KEYS))


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
