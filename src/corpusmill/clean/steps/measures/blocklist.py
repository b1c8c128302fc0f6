"""Matching URLs against lists of domains and URLs."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np
import orjson
import pyarrow as pa
from xxhash import xxh3_64_intdigest

from corpusmill.base.text.arrays import sum_between
from corpusmill.base.text.numbers import Flags, among, offsets_of
from corpusmill.base.units import number_of
from corpusmill.clean.steps.measures.list_syntax import entries_on
from corpusmill.errors import UserError

_URL = re.compile(
    r"(?:[a-z][a-z0-9+.-]*:)?(?://)?(?:[^/?#]*@)?(?:\*?\.)?(?:www\.)?([^/?#]*?)\.?(?::\d+)?([/?][^#]*)?(?:#.*)?"
)
_WEB_ADDRESS = re.compile(r"https?://|www\.", re.IGNORECASE)
_ANY_ADDRESS = re.compile(r"(?:\w*:?//)?[\w-]+\.[\w.:-]+(?:[/?#]\S*)?")


def _parts(url: str) -> tuple[str, str]:
    """The host and what follows it, without scheme, user, `www.`, port, fragment or final slash."""
    url = url.strip().lower()
    found = _URL.fullmatch(url if "://" in url else f"//{url.removeprefix('//')}")
    return (_in_ascii(found[1]), (found[2] or "").rstrip("/")) if found else ("", "")


def host_of(url: str) -> str:
    return _parts(url)[0]


def _in_ascii(host: str) -> str:
    """A name as DNS spells it, such as `xn--bcher-kva` for `bücher`."""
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
        self._documents, self._saw_url = 0, False
        #: By other field, of the documents without a URL: those that have one there, and those that it would block.
        self._elsewhere, self._blocked_elsewhere = Counter[str](), Counter[str]()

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
                f"The block list {path} has {number_of(skipped, 'line that blocks', 'lines that block')} no whole "
                f"domain or URL. Such lines are skipped. The first is {first}."
            )
        self.counts["entries"] += found
        self.counts["skipped"] += skipped

    def _url(self, fields: Any) -> str:
        for key in [self._field] if self._field in fields else self._field.split("."):
            fields = fields.get(key) if isinstance(fields, dict) else None
        return fields if isinstance(fields, str) else ""

    def _are_listed(self, urls: Iterable[str]) -> Flags:
        covering = list(map(_covering, urls))
        hashes = np.array([entry for entries in covering for entry in entries], np.uint64)
        return sum_between(among(hashes, self._hashes), offsets_of(np.array(list(map(len, covering))))) > 0

    def blocked(self, metas: pa.Array) -> Flags:
        urls: list[str] = []
        others: list[tuple[str, str]] = []
        for fields in (orjson.loads(meta or "{}") for meta in metas.to_pylist()):
            urls.append(url := self._url(fields))
            others += [] if url else _possible_addresses(fields)
        self._documents += len(urls)
        self._saw_url |= any(urls)
        self._elsewhere.update(name for name, value in others if _WEB_ADDRESS.match(value))
        listed = self._are_listed(value for _, value in others)
        self._blocked_elsewhere.update(name for name, _ in compress(others, listed))
        return self._are_listed(urls)

    def overlooked_field(self) -> str | None:
        """Another field that has the addresses: one of them is listed, or most documents have one there alone."""
        usual = [name for name, count in self._elsewhere.most_common(1) if 2 * count > self._documents]
        blocked = [name for name, _ in self._blocked_elsewhere.most_common(1)]
        return next(iter(blocked if self._saw_url else blocked + usual), None)


def _possible_addresses(fields: dict[str, Any], above: str = "") -> Iterator[tuple[str, str]]:
    """The fields whose whole value may be a URL or a domain, each with that value."""
    for name, value in fields.items():
        if isinstance(value, dict):
            yield from _possible_addresses(value, f"{above}{name}.")
        elif isinstance(value, str) and _ANY_ADDRESS.fullmatch(value.strip()):
            yield above + name, value.strip()
