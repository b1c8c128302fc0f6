"""Matching URLs against lists of domains and URLs."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import orjson
import pyarrow as pa
from xxhash import xxh3_64_intdigest

from corpusmill.base.errors import UserError
from corpusmill.steps.measures.list_syntax import entries_on
from corpusmill.text.arrays import offsets_of, sum_between
from corpusmill.text.numbers import Flags

_URL = re.compile(
    r"(?:[a-z][a-z0-9+.-]*:)?(?://)?(?:[^/?#]*@)?(?:\*?\.)?(?:www\.)?([^/?#]*?)\.?(?::\d+)?([/?][^#]*)?(?:#.*)?"
)


def _parts(url: str) -> tuple[str, str]:
    """The host and what follows it, without scheme, user, `www.`, port, fragment or final slash."""
    url = url.strip().lower()
    found = _URL.fullmatch(url if "://" in url else f"//{url.removeprefix('//')}")
    return (_in_ascii(found[1]), (found[2] or "").rstrip("/")) if found else ("", "")


def _in_ascii(host: str) -> str:
    """As DNS spells it, such as `xn--bcher-kva` for `bücher`."""
    if host.isascii():
        return host
    labels = unicodedata.normalize("NFKC", host).replace("。", ".").split(".")
    return ".".join(label if label.isascii() else "xn--" + label[:200].encode("punycode").decode() for label in labels)


def _lines(path: Path) -> Iterator[str]:
    try:
        with path.open(encoding="utf-8-sig") as file:
            yield from file
    except UnicodeDecodeError as error:
        raise UserError(f"The block list {path} is not UTF-8 text. Unpack it, or save it as UTF-8.") from error


def _covering(url: str) -> list[int]:
    """The entries that would block a URL: its domain, each domain above, and each beginning of its path."""
    host, rest = _parts(url)
    labels = host.split(".") if host else []
    entries = [".".join(labels[start:]) for start in range(len(labels))]
    entries += [host + rest[: cut.start()] for cut in re.finditer(r"(?<=.)(?:[/?&]|$)", rest)]
    return [xxh3_64_intdigest(entry.encode()) for entry in entries]


class BlockedUrls:
    """Holds 8 bytes an entry, since public lists have millions."""

    def __init__(self, paths: Sequence[Path], field: str) -> None:
        self.counts = {"entries": 0, "skipped": 0}
        self.warnings: list[str] = []
        self._hashes = np.fromiter((entry for path in paths for entry in self._entries(path)), np.uint64)
        self._hashes.sort()
        self._field = field
        self.saw_url = False

    def _entries(self, path: Path) -> Iterator[int]:
        found, skipped, first = 0, 0, ""
        for number, line in enumerate(_lines(path), 1):
            if (entries := entries_on(line)) is None:
                skipped, first = skipped + 1, first or f"line {number:,}: {line.strip()[:80]!r}"
            for entry in entries or ():
                found += 1
                yield xxh3_64_intdigest("".join(_parts(entry)).encode())
        if skipped and not found:
            raise UserError(
                f"The block list {path} names no domain or URL ({first}). Write one on each line, such as "
                "`example.org` or `||example.org^`."
            )
        if skipped:
            self.warnings.append(
                f"The block list {path} has {skipped:,} lines that block no whole domain or URL, and were skipped. "
                f"The first is {first}."
            )
        self.counts["entries"] += found
        self.counts["skipped"] += skipped

    def _url(self, meta: str) -> str:
        value = orjson.loads(meta or "{}")
        for key in [self._field] if self._field in value else self._field.split("."):
            value = value.get(key) if isinstance(value, dict) else None
        return value if isinstance(value, str) else ""

    def blocked(self, metas: pa.Array) -> Flags:
        covering = [_covering(self._url(meta)) for meta in metas.to_pylist()]
        self.saw_url |= any(covering)
        hashes = np.array([entry for entries in covering for entry in entries], np.uint64)
        listed = np.searchsorted(self._hashes, hashes, "right") - np.searchsorted(self._hashes, hashes)
        return sum_between(listed, offsets_of(np.array(list(map(len, covering))))) > 0
