"""The lists that `remove` names, and the documents that their entries mean."""

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from urllib.parse import unquote

import orjson

from corpusmill.base.errors import UserError
from corpusmill.base.readable import why_unreadable
from corpusmill.reading.formats.fields import take
from corpusmill.reading.own_ids import own_id

MOST_ENTRIES = 1_000_000
_LONGEST_LINE = 10_000
_URL = re.compile(r"(?:https?://)?(?:www\.)?([^/?#\s]+\.[^/?#\s]+)([^#]*).*", re.IGNORECASE | re.DOTALL)
_OUR_ID = re.compile("[0-9a-fA-F]{32}")


def read_entries(files: Iterable[Path]) -> list[str]:
    """Each once, in sorted order. Blank lines and those that begin with `#` are none."""
    entries: set[str] = set()
    for file in files:
        for line in _lines(file):
            if line and not line.startswith("#"):
                entries.add(line)
            if len(entries) > MOST_ENTRIES:
                raise UserError(
                    f"remove: {file} takes the lists past {MOST_ENTRIES:,} entries. Drop so many documents with "
                    "`clean.url_blocklist` or `clean.filters`."
                )
    return sorted(entries)


def _lines(file: Path) -> Iterator[str]:
    if problem := why_unreadable(file):
        raise UserError(f"remove: {file} {problem}. Name a text file, by its path from the working directory.")
    with file.open(encoding="utf-8-sig", errors="replace") as text:
        for number, line in enumerate(iter(lambda: text.readline(_LONGEST_LINE), ""), 1):
            if "\ufffd" in line or "\0" in line or len(line) == _LONGEST_LINE:
                raise UserError(
                    f"remove: line {number} of {file} is not an id or a URL in UTF-8. Save the list as plain UTF-8 "
                    "text, with one on each line."
                )
            yield line.strip().strip('\ufeff"')


def _page(url: str) -> str | None:
    """What the spellings of one address share: not the scheme, `www.`, the host's case, a last slash or a fragment."""
    match = _URL.fullmatch(url.strip())
    return match and match[1].lower() + unquote(match[2]).rstrip("/")


class Matcher:
    """For one source. An entry that begins with `SOURCE:` counts only there."""

    def __init__(self, entries: Sequence[str], source: str, id_field: str | None, url_field: str) -> None:
        self._url_fields = dict.fromkeys([url_field, "url"])
        self._id_fields = [] if id_field else ["id"]
        #: The numbers of the entries: by our id as bytes, and by an own id or a page as text.
        self._numbers: dict[bytes | str, list[int]] = {}
        for number, entry in enumerate(entries):
            entry = entry.removeprefix(f"{source}:").strip()
            ours = bytes.fromhex(entry) if _OUR_ID.fullmatch(entry) else None
            by_field = own_id(source, "id", {"id": entry}) if id_field else None
            for key in {entry, _page(entry), ours, by_field}:
                if key:
                    self._numbers.setdefault(key, []).append(number)

    def entries_of(self, identity: bytes, meta: str) -> set[int]:
        fields = orjson.loads(meta) if meta else {}
        ids = (take(fields, name) for name in self._id_fields)
        urls = (take(fields, name) for name in self._url_fields)
        keys: list[bytes | str] = [
            identity,
            *(str(value) for value in ids if isinstance(value, str | int)),
            *(_page(url) or url for url in urls if isinstance(url, str)),
        ]
        return {number for key in keys for number in self._numbers.get(key, ())}
