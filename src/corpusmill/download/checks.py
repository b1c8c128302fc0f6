"""Whether what a server sent is the file that was asked for."""

import hashlib
import re
import zlib
from contextlib import suppress
from pathlib import Path
from typing import Any

from corpusmill.base.text.encoding import UTF8, decode
from corpusmill.download.remote import CHUNK_BYTES, Body, Remote

_HEAD_BYTES = 4096
_TAGS = r"!doctype\s+html|html|head|body|title|meta|script"
#: What may stand before the first tag. The groups are atomic, which keeps a failed match linear.
_PROLOG = r"(?>\s+|<\?xml[^>]*>|<!--.*?-->)*+"
_PAGE = re.compile(rf"{_PROLOG}<({_TAGS})[\s>]", re.IGNORECASE | re.DOTALL)
_FRAGMENT = re.compile(rf"<({_TAGS}|h[1-6]|p|div|span|br|b|a|center|pre)[\s>/]", re.IGNORECASE)
#: Corpora whose records may quote HTML: JSON, dumps, WikiExtractor's files and WET.
_CORPUS = re.compile(rf"{_PROLOG}([\[{{]|<mediawiki|<doc |WARC/)", re.DOTALL)


def is_web_page(path: Path, body: Body) -> bool:
    """Whether the content is a web page. Servers label error pages as text and data as HTML."""
    with path.open("rb") as file:
        head = file.read(_HEAD_BYTES)
    if body.gzipped:
        with suppress(zlib.error):
            head = zlib.decompressobj(wbits=31).decompress(head, _HEAD_BYTES)
    text = decode(head, UTF8)
    if _PAGE.match(text):
        return True
    return "html" in body.content_type and "\0" not in text and not _CORPUS.match(text) and bool(_FRAGMENT.search(text))


class Digests:
    """A file's SHA-256 and its published checksum, taken as the bytes arrive."""

    def __init__(self, remote: Remote, partial: Path) -> None:
        self._checksum = remote.checksum
        self._hashes: dict[str, Any] = {"sha256": hashlib.sha256()}
        if self._checksum and self._checksum.algorithm == "git":
            self._hashes["git"] = hashlib.sha1(f"blob {remote.size}\0".encode(), usedforsecurity=False)
        elif self._checksum:
            self._hashes[self._checksum.algorithm] = hashlib.new(self._checksum.algorithm, usedforsecurity=False)
        self.size = 0
        with partial.open("rb") as file:
            while chunk := file.read(CHUNK_BYTES):
                self.update(chunk)

    def update(self, chunk: bytes) -> None:
        self.size += len(chunk)
        for state in self._hashes.values():
            state.update(chunk)

    @property
    def sha256(self) -> str:
        return str(self._hashes["sha256"].hexdigest())

    @property
    def as_published(self) -> bool:
        return not self._checksum or self._hashes[self._checksum.algorithm].hexdigest() == self._checksum.digest.lower()
