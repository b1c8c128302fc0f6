"""The text of an EPUB book: its chapters in reading order, with a blank line between paragraphs."""

import posixpath
import re
import zipfile
from html.parser import HTMLParser
from io import BytesIO
from urllib.parse import unquote

from corpusmill.reading.archives import EPUB_INDEX, ZIP_ERRORS, damage_to, zip_chunks
from corpusmill.reading.context import Reading
from corpusmill.reading.formats.decoding import choose_codec, declared_in_xml, whole_file

_BLOCKS = frozenset(
    "address article aside blockquote body caption dd div dl dt figcaption figure footer h1 h2 h3 h4 h5 h6 header hr "  # noqa: SIM905
    "li ol p pre section table tr ul".split()
)
#: `rt` and `rp` hold the pronunciation above Japanese text.
_UNSEEN = frozenset(("head", "script", "style", "svg", "rt", "rp"))
_META = {"title": "title", "creator": "author", "language": "language"}


class UnreadableBook(Exception):
    """A sound archive that does not hold a readable book."""


class _Package(HTMLParser):
    """An EPUB's XML files as a flat list. This parser expands no entities of a DTD, and forgives real books."""

    def __init__(self, markup: str) -> None:
        super().__init__()
        self.elements: list[tuple[str, dict[str, str]]] = []
        self.feed(markup)
        self.close()

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.elements.append((tag.rpartition(":")[2], {name: value or "" for name, value in attrs} | {"": ""}))

    def handle_data(self, data: str) -> None:
        if self.elements:
            self.elements[-1][1][""] += data

    def all(self, tag: str) -> list[dict[str, str]]:
        """The attributes of each such element, with its text under the empty name."""
        return [attributes for name, attributes in self.elements if name == tag]


class _Chapter(HTMLParser):
    def __init__(self, markup: str) -> None:
        super().__init__()
        self.paragraphs: list[str] = []
        self._pieces: list[str] = []
        self._unseen, self._preformatted = "", False
        self.feed(markup)
        self.close()
        self._end_paragraph()

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag in _BLOCKS:
            self._end_paragraph()
        if tag == "body":
            self._unseen = ""
        elif tag in _UNSEEN:
            self._unseen = self._unseen or tag
        elif tag in ("br", "td", "th"):
            self._pieces.append("\n" if tag == "br" else " ")
        self._preformatted |= tag == "pre"

    def handle_endtag(self, tag: str) -> None:
        if tag in _BLOCKS:
            self._end_paragraph()
        if tag == self._unseen:
            self._unseen = ""
        self._preformatted &= tag != "pre"

    def handle_data(self, data: str) -> None:
        if not self._unseen:
            self._pieces.append(data.replace("\r\n", "\n") if self._preformatted else re.sub(r"[ \t\r\n]+", " ", data))

    def _end_paragraph(self) -> None:
        text, self._pieces = "".join(self._pieces), []
        if not self._preformatted:
            text = "\n".join(re.sub(" +", " ", line).strip() for line in text.split("\n"))
        if text.strip():
            self.paragraphs.append(text.strip("\n"))


def read_epub(data: bytes, name: str, reading: Reading) -> tuple[str, dict[str, str]]:
    """The text, and the title, author and language where the book gives them."""
    with damage_to(name, "zip", *ZIP_ERRORS):
        book = zipfile.ZipFile(BytesIO(data))
    # Books made on Windows and macOS refer to their files in any letter case.
    members = {info.filename.casefold(): info for info in book.infolist()}
    left = reading.record_limit

    def read(path: str) -> str:
        nonlocal left
        if (info := book.NameToInfo.get(path) or members.get(path.casefold())) is None:
            raise UnreadableBook(f"the EPUB lacks its file {path}")
        if (left := left - info.file_size) < 0:
            raise reading.too_large(name)
        content = b"".join(zip_chunks(book, info, name))
        codec = choose_codec(content, name, reading, declared_in_xml(content))
        return whole_file(content, codec, name, reading).decode()

    root = next((entry.get("full-path", "") for entry in _Package(read(EPUB_INDEX)).all("rootfile")), "")
    package = _Package(read(root))
    items = {item.get("id"): item for item in package.all("item")}
    locked = set()
    if "meta-inf/encryption.xml" in members:
        references = _Package(read("META-INF/encryption.xml")).all("cipherreference")
        locked = {unquote(reference.get("uri", "")) for reference in references}
    paragraphs = []
    for reference in package.all("itemref"):
        item = items.get(reference.get("idref"), {})
        if "html" not in item.get("media-type", "") or "nav" in item.get("properties", "").split():
            continue
        path = posixpath.normpath(posixpath.join(posixpath.dirname(root), unquote(item.get("href", "").split("#")[0])))
        if path in locked:
            raise UnreadableBook("the EPUB is encrypted (DRM)")
        paragraphs += _Chapter(read(path)).paragraphs
    meta = {key: found[0][""].strip() for tag, key in _META.items() if (found := package.all(tag))}
    return "\n\n".join(paragraphs), meta
