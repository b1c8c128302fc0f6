"""The XML of a MediaWiki export, schemas 0.3 and later, as a stream of pages."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import BinaryIO
from xml.parsers import expat

from corpusmill.errors import UserError

CHUNK_BYTES = 1 << 18
_ROOT = b"<mediawiki>"
_STARTS_INSIDE = re.compile(rb"\s*(?:<page[\s>]|</mediawiki|\Z)")
#: The elements whose text is needed, each under its parent. Contributors and uploads have ids of their own.
_WANTED = {
    "siteinfo": {"dbname", "base"},
    "namespaces": {"namespace"},
    "page": {"title", "ns", "id"},
    "revision": {"id", "timestamp", "model", "text"},
}


@dataclass
class Site:
    """What a dump's header says. Some dumps have none."""

    language: str = ""
    #: The address of the main page.
    base: str = ""
    namespaces: dict[int, str] = field(default_factory=dict)

    @property
    def name(self) -> str:
        """The name that tells the wikis of one source apart."""
        return self.base.partition("//")[2].partition("/")[0] or self.language


@dataclass(slots=True)
class WikiPage:
    """A page with its newest revision."""

    offset: int
    title: str = ""
    #: Absent before schema 0.6.
    namespace: str = ""
    id: str = ""
    redirect: bool = False
    revision: dict[str, str] = field(default_factory=dict)


class PageParser:
    """Holds two revisions at most, however long a page's history is."""

    def __init__(self, file: str, site: Site | None = None) -> None:
        self.site = site or Site()
        self._file = file
        self._open: list[str] = [""]
        self._closed = False
        self._prefix_bytes = 0
        self._finished: list[WikiPage] = []
        self._page: WikiPage | None = None
        self._revision: dict[str, str] = {}
        self._pieces: list[str] = []
        self._namespace_key = ""
        self._xml = expat.ParserCreate()
        self._xml.buffer_text, self._xml.buffer_size = True, CHUNK_BYTES
        self._xml.StartElementHandler, self._xml.EndElementHandler = self._start, self._end

    def read_header(self, stream: BinaryIO) -> Site:
        while self._page is None and (chunk := stream.read(1 << 12)):
            self._feed(chunk)
        return self.site

    def pages(self, stream: BinaryIO, *, last: bool) -> Iterator[WikiPage]:
        """The pages of a whole dump or of a run of `<page>` elements. Only the `last` run must close the dump."""
        chunk = stream.read(CHUNK_BYTES)
        if _STARTS_INSIDE.match(chunk):
            self._prefix_bytes = len(_ROOT)
            self._feed(_ROOT)
        while chunk:
            self._feed(chunk)
            yield from self._finished
            self._finished.clear()
            chunk = stream.read(CHUNK_BYTES)
        # Expat may hold back a large token until it is told that the input has ended.
        self._feed(b"" if last or self._closed else b"</mediawiki>", final=True)
        yield from self._finished

    def _feed(self, data: bytes, *, final: bool = False) -> None:
        try:
            self._xml.Parse(data, final)
        except expat.ExpatError as error:
            place = f"at or after the page {self._page.title!r}" if self._page else "before its first page"
            if final:
                problem = f"ends without `</mediawiki>`, {place}, so it is cut short. Download it again."
            elif self._closed:
                problem = "goes on after `</mediawiki>`. If several dumps were joined, list them as separate files."
            elif len(self._open) == 1:
                problem = "is not XML. `format: wikipedia` reads MediaWiki dumps; check the source's format and paths."
            else:
                problem = f"has damaged XML {place} ({expat.ErrorString(error.code)}). Download it again."
            raise UserError(f"{self._file} {problem}") from None

    def _start(self, name: str, attributes: dict[str, str]) -> None:
        parent = self._open[-1]
        self._open.append(name)
        if name in _WANTED.get(parent, ()):
            self._xml.CharacterDataHandler = self._pieces.append
            self._namespace_key = attributes.get("key", "")
        elif name == "page":
            self._page = WikiPage(self._xml.CurrentByteIndex - self._prefix_bytes)
        elif name == "revision":
            self._revision = {}
        elif name == "redirect" and self._page:
            self._page.redirect = True
        elif not parent:
            if name != "mediawiki":
                raise UserError(
                    f"{self._file} starts with <{name}>, so it is not a MediaWiki dump. "
                    "Check the source's format; WikiExtractor's output is `format: wikiextractor`."
                )
            self.site.language = attributes.get("xml:lang", self.site.language)

    def _end(self, name: str) -> None:
        self._open.pop()
        parent = self._open[-1]
        if name in _WANTED.get(parent, ()):
            self._xml.CharacterDataHandler = None
            self._store(parent, name, "".join(self._pieces))
            self._pieces.clear()
        elif name == "revision" and self._page:
            # Exports list revisions by id or by time, in either direction.
            if _age(self._revision) >= _age(self._page.revision):
                self._page.revision = self._revision
        elif name == "page" and self._page:
            self._finished.append(self._page)
        elif not parent:
            self._closed = True

    def _store(self, parent: str, name: str, text: str) -> None:
        if parent == "revision":
            self._revision[name] = text
        elif parent == "page":
            setattr(self._page, "namespace" if name == "ns" else name, text.strip())
        elif name == "base":
            self.site.base = text
        elif name == "dbname":
            self.site.language = self.site.language or text.partition("wik")[0].replace("_", "-")
        elif self._namespace_key.removeprefix("-").isdecimal():
            self.site.namespaces[int(self._namespace_key)] = text


def _age(revision: dict[str, str]) -> tuple[str, int, str]:
    number = revision.get("id", "")
    return revision.get("timestamp", ""), len(number), number
