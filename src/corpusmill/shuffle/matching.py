"""The documents that the entries of a takedown name."""

import re
from collections.abc import Iterator, Sequence
from typing import Any
from urllib.parse import unquote, unquote_plus

import numpy as np
import orjson
import pyarrow as pa

from corpusmill.corpus.index import IndexRows, bear_marks, text_keys
from corpusmill.engine.project import Project
from corpusmill.reading.formats.fields import MISSING, own_id, take
from corpusmill.shuffle.listed import OUR_ID, marks_in, without_comment
from corpusmill.shuffle.takedown_lists import url_field

_URL = re.compile(r"(?:https?://)?(?:www\.)?([^/?#\s]+\.[^/?#\s]+)([^#]*).*", re.IGNORECASE | re.DOTALL)
_MOBILE = re.compile(r"(?<![^.])m\.(?=.*\.)")
#: The ways in which MediaWiki names a page by its title.
_ARTICLE = re.compile(r"/wiki/([^?]+).*|/w/index\.php\?(?:.*&)?title=([^&]+).*", re.DOTALL)


def _address(url: str) -> tuple[str, str] | None:
    """The host and the rest, without the scheme, `www.`, a mobile site's `m.`, the host's case or a fragment."""
    match = _URL.fullmatch(url.strip())
    return match and (_MOBILE.sub("", match[1].lower()), match[2])


def domain_in(entry: str) -> str:
    """What every spelling of an address has, in small letters: the end of its host. Empty for any other entry."""
    address = _address(entry)
    return ".".join(address[0].split(".")[-2:]) if address else ""


def _page(url: str) -> str | None:
    """What the spellings of one address share."""
    address = _address(url)
    return address and address[0] + unquote(address[1]).rstrip("/")


def _article(host: str, title: str) -> str:
    """What the addresses of one page of a wiki share."""
    words = title.replace("_", " ").strip()
    return f"{host}/wiki/{words[:1].upper()}{words[1:]}"


def _article_at(url: str) -> str | None:
    address = _address(url)
    named = address and _ARTICLE.fullmatch(address[1])
    return (
        _article(address[0], unquote(named[1]) if named[1] else unquote_plus(named[2])) if address and named else None
    )


def _titled(url: str, title: str) -> str | None:
    """An article's address by title, which people copy. A dump gives it one by number."""
    address = _address(url) if title and "curid=" in url else None
    return address and _article(address[0], title)


class Matcher:
    """Finds the listed documents of one source. An entry that begins with `SOURCE:` counts only there."""

    def __init__(self, entries: Sequence[str], source: str, id_field: str | None, url_field: str) -> None:
        self._source, self._has_id_field = source, bool(id_field)
        self._url_fields = dict.fromkeys([url_field, "url"])
        #: The numbers of the entries: by our id as bytes, by an own id or a page as text, and by a mark.
        self._numbers: dict[bytes | str | int, list[int]] = {}
        for number, entry in enumerate(entries):
            # An own id may hold what looks like a comment.
            for key in {*self._keys(entry), *self._keys(without_comment(entry)), *marks_in(entry)}:
                self._numbers.setdefault(key, []).append(number)
        self._marks = np.array(sorted(key for key in self._numbers if isinstance(key, int)), np.uint64)

    def _keys(self, entry: str) -> Iterator[bytes | str]:
        entry = entry.removeprefix(f"{self._source}:").strip()
        ours = bytes.fromhex(entry) if OUR_ID.fullmatch(entry) else None
        by_field = (own_id(self._source, "id", {"id": entry}, untyped=it) for it in (False, True) if self._has_id_field)
        return filter(None, [entry, _page(entry), _article_at(entry), ours, *by_field])

    def _urls(self, fields: dict[str, Any]) -> list[str]:
        """A document that has none under the usual names may have it under any."""
        named = [url for name in self._url_fields if isinstance(url := take(fields, name), str)]
        return named or [it for it in fields.values() if isinstance(it, str) and it.startswith(("http://", "https://"))]

    def entries_of(self, identity: bytes, meta: str, title: str = "") -> set[int]:
        """The numbers of the entries that name a document by an id or an address."""
        fields = orjson.loads(meta) if meta else {}
        own = MISSING if self._has_id_field else take(fields, "id")
        keys: list[bytes | str | None] = [identity, str(own) if isinstance(own, str | int) else None]
        for url in self._urls(fields):
            keys += [_page(url) or url, _titled(url, title), _article_at(url) if "/wiki/" in url else None]
        return {number for key in keys if key for number in self._numbers.get(key, ())}

    def matches(self, batch: pa.RecordBatch, rows: IndexRows) -> Iterator[tuple[int, int]]:
        """Each listed document's place in a batch, with the number of an entry that names it or its text."""
        by_text, keys = bear_marks(rows, self._marks), text_keys(rows)
        # A redirect has the title, but the text is another page's.
        titles = (title if size else "" for title, size in zip(batch["title"].to_pylist(), rows["bytes"], strict=True))
        for place, numbers in enumerate(
            map(self.entries_of, batch["id"].to_pylist(), batch["meta"].to_pylist(), titles)
        ):
            if by_text[place]:
                numbers.update(number for key in keys for number in self._numbers.get(int(key[place, 0]), ()))
            yield from ((place, number) for number in sorted(numbers))


def matcher_for(entries: Sequence[str], project: Project, source: str) -> Matcher:
    return Matcher(entries, source, project.config.sources[source].id_field, url_field(project, source))
