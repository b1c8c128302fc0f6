"""The template pages of a source's dumps: found in their XML, and kept in an SQLite file that jobs look them up in."""

import re
import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from functools import lru_cache, partial
from io import BytesIO
from pathlib import Path
from typing import NamedTuple

import orjson
import xxhash

from corpusmill.base.compression import zstd, zstd_writer
from corpusmill.base.integrity import open_checked
from corpusmill.errors import UserError
from corpusmill.reading.wiki.definitions import MAX_CHARS, Definitions, included_text, normal_name
from corpusmill.reading.wiki.pages import PageParser, Site, WikiPage

_NAMESPACE = 10
_PREFIXED_TITLE = re.compile(rb"<title>([^<:]*+):[^<]*+</title>\s*+(?:<ns>([0-9]++))?")
_NEWEST_WINS = """
    INSERT INTO templates VALUES (?, ?, ?, ?) ON CONFLICT (wiki, name) DO UPDATE
    SET age = excluded.age, text = excluded.text WHERE (excluded.age, excluded.text) > (age, text)
"""


class Template(NamedTuple):
    wiki: str
    name: str
    #: Sorts revisions by time.
    age: str
    text: str


def templates_in(xml: bytes, site: Site) -> Iterator[Template]:
    """The templates in a run of whole pages. No other page is parsed, and damage is for `extract` to report."""
    prefixes = {b"Template", site.namespaces.get(_NAMESPACE, "Template").encode()}
    end = 0
    while title := _PREFIXED_TITLE.search(xml, end):
        start, end = xml.rfind(b"<page", end, title.start()), title.end()
        is_template = title[2] == b"%d" % _NAMESPACE if title[2] else title[1] in prefixes
        if not is_template or start < 0:
            continue
        if (closing_tag := xml.find(b"</page>", end)) < 0:
            return
        end = closing_tag + len(b"</page>")
        with suppress(UserError):
            for page in PageParser("", site).pages(BytesIO(xml[start:end]), last=False):
                yield _template(page, site)


def _template(page: WikiPage, site: Site) -> Template:
    age = f"{page.revision.get('timestamp', '')} {page.revision.get('id', ''):>20}"
    text = included_text(page.revision.get("text", ""))[: MAX_CHARS + 1]
    return Template(site.name, normal_name(page.title.partition(":")[2]), age, text)


def write_templates(path: Path, templates: Iterable[Template]) -> int:
    """Write them as a stream, for `build_library` to take in. Returns their number."""
    count = 0
    with zstd_writer(path) as file:
        for template in templates:
            file.write(orjson.dumps(tuple(template)) + b"\n")
            count += 1
    return count


def read_templates(path: Path) -> Iterator[Template]:
    with open_checked(path) as file, zstd.ZstdFile(file) as lines:
        yield from (Template(*orjson.loads(line)) for line in lines)


def _connect(path: Path, options: str) -> sqlite3.Connection:
    """A connection without locks, which a cluster may lack. One job writes the file, and then it never changes."""
    return sqlite3.connect(f"{path.absolute().as_uri()}?{options}", uri=True)


def build_library(path: Path, templates: Iterable[Template]) -> None:
    with closing(_connect(path, "nolock=1")) as database:
        database.execute("PRAGMA journal_mode = OFF")
        database.execute("PRAGMA synchronous = OFF")
        database.execute("CREATE TABLE templates (wiki TEXT, name TEXT, age TEXT, text TEXT, UNIQUE (wiki, name))")
        database.executemany(_NEWEST_WINS, templates)
        database.commit()


class Library:
    def __init__(self, path: Path) -> None:
        self._database = _connect(path, "mode=ro&immutable=1")
        # A part's pages come wiki by wiki.
        self._definitions = lru_cache(maxsize=1)(self._open)

    def definitions(self, site: Site) -> Definitions:
        return self._definitions(site.name, site.namespaces.get(_NAMESPACE, ""))

    def digests(self) -> dict[str, str]:
        """For each wiki, a hash of all that its templates give."""
        digests: dict[str, xxhash.xxh3_128] = defaultdict(xxhash.xxh3_128)
        for wiki, *page in self._database.execute("SELECT wiki, name, text FROM templates ORDER BY wiki, name"):
            digests[wiki].update(orjson.dumps(page))
        return {wiki: digest.hexdigest() for wiki, digest in digests.items()}

    def close(self) -> None:
        self._database.close()

    def _open(self, wiki: str, namespace: str) -> Definitions:
        return Definitions(partial(self._text_of, wiki), namespace)

    def _text_of(self, wiki: str, name: str) -> str | None:
        row = self._database.execute("SELECT text FROM templates WHERE wiki = ? AND name = ?", (wiki, name)).fetchone()
        return row[0] if row else None
