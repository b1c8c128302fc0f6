"""The inputs of the whole-run benchmarks, built once from a folder of real data.

The folder holds `wiki/dumps/enwiki-*.bz2`, `books/en/`, `books/zh/` and `web/jsonl/`.
"""

import bz2
import gzip
import io
import random
import re
from collections import Counter, defaultdict
from functools import cached_property
from pathlib import Path

import orjson

from corpusmill.config import Source
from corpusmill.reading.books.gutenberg import read_book
from corpusmill.reading.wiki.dump import read_pages

MB = 1_000_000
DOCUMENT_BYTES = 4000
PAGES_PER_STREAM = 100


def in_documents(text):
    """A long text as documents of about 4 KB, cut between lines."""
    lines, size = [], 0
    for line in text.splitlines(keepends=True):
        lines.append(line)
        size += len(line.encode())
        if size >= DOCUMENT_BYTES:
            yield "".join(lines).strip()
            lines, size = [], 0
    if size > 200:
        yield "".join(lines).strip()


def up_to(items, megabytes):
    size = 0
    for item in items:
        if size >= megabytes * MB:
            return
        size += len(item if isinstance(item, bytes) else item.encode())
        yield item


def write_jsonl(path, texts):
    with gzip.open(path, "wb", compresslevel=1) if path.suffix == ".gz" else path.open("wb") as file:
        for text in texts:
            file.write(orjson.dumps({"text": text}) + b"\n")


def read_jsonl(path):
    with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as file:
        for record in map(orjson.loads, filter(bytes.strip, file)):
            yield record.get("text") or record.get("contents") or ""


def shuffled(items):
    """In a seeded order, so that any beginning is a fair slice."""
    items = list(dict.fromkeys(filter(None, items)))
    random.Random(0).shuffle(items)
    return items


class Corpus:
    def __init__(self, data, folder):
        self.data, self.folder = Path(data), Path(folder).resolve()
        self.folder.mkdir(parents=True, exist_ok=True)

    def file(self, name, write):
        path = self.folder / name
        if not path.exists():
            write(partial := self.folder / f"partial-{name}")
            partial.rename(path)
        return path

    def books(self, language):
        for path in sorted((self.data / "books" / language).iterdir()):
            yield read_book(path.read_bytes(), file=path.name, encoding=None, counts=defaultdict(Counter)).text

    @cached_property
    def dumps(self):
        return [bz2.decompress(path.read_bytes()) for path in sorted(self.data.glob("wiki/dumps/enwiki-*.bz2"))]

    def _web_documents(self):
        source = Source.model_validate({"format": "wikipedia", "paths": ["-"], "language": "en"})
        largest = io.BytesIO(max(self.dumps, key=len))
        pages = read_pages(largest, file="dump", site=None, source=source, counts=defaultdict(Counter))
        for text in [*self.books("en"), *(page.text for page in pages if not page.dropped)]:
            yield from in_documents(text)
        for path in sorted((self.data / "web" / "jsonl").iterdir()):
            yield from read_jsonl(path)

    def web(self, megabytes=None):
        """Distinct English text: books, web pages and Wikipedia's prose."""
        whole = self.file("web.jsonl", lambda path: write_jsonl(path, shuffled(self._web_documents())))
        return self._slice(whole, megabytes)

    def chinese(self, megabytes=None):
        documents = (document for book in self.books("zh") for document in in_documents(book))
        return self._slice(self.file("zh.jsonl", lambda path: write_jsonl(path, shuffled(documents))), megabytes)

    def _slice(self, whole, megabytes):
        if megabytes is None:
            return whole
        name = f"{whole.stem}-{megabytes}.jsonl"
        return self.file(name, lambda path: write_jsonl(path, up_to(read_jsonl(whole), megabytes)))

    @cached_property
    def _header(self):
        return next(dump[: dump.index(b"  <page>")] for dump in reversed(self.dumps) if b"<siteinfo>" in dump[:2000])

    @cached_property
    def _pages(self):
        """The pages of all dumps, those of old schemas given the elements that today's readers expect."""
        pages = []
        for dump in self.dumps:
            for page in re.findall(rb"  <page>.*?</page>\n", dump, re.DOTALL):
                if b"<ns>" not in page:
                    other = re.search(rb"<title>(Wikipedia|Image|Template|Category|Help|MediaWiki|Portal):", page)
                    redirect = b'\n    <redirect title="" />' if re.search(rb"(?i)>\s*#redirect", page) else b""
                    page = page.replace(b"</title>", b"</title>\n    <ns>%d</ns>%s" % (4 * bool(other), redirect), 1)
                pages.append(page)
        return shuffled(pages)

    def wikipedia(self, megabytes=1000):
        """One bzip2 dump of distinct pages."""

        def write(path):
            path.write_bytes(bz2.compress(b"".join([self._header, *up_to(self._pages, megabytes), b"</mediawiki>\n"])))

        return self.file(f"wiki-{megabytes}.xml.bz2", write)

    def multistream(self, megabytes):
        """A multistream dump of that much XML. Its streams repeat, so run it without dedup."""

        def write(path):
            starts = range(0, len(self._pages), PAGES_PER_STREAM)
            plain = [b"".join(self._pages[start : start + PAGES_PER_STREAM]) for start in starts]
            packed = {stream: bz2.compress(stream) for stream in plain}
            streams = up_to(plain * (megabytes * MB // sum(map(len, plain)) + 1), megabytes)
            path.write_bytes(
                b"".join([bz2.compress(self._header), *map(packed.get, streams), bz2.compress(b"</mediawiki>\n")])
            )

        return self.file(f"multistream-{megabytes}.xml.bz2", write)

    @cached_property
    def _paragraphs(self):
        return [line for text in read_jsonl(self.web()) for line in text.split("\n") if 200 <= len(line) <= 1000]

    def recombined(self, seed=0, paragraphs=lambda rng: rng.randint(2, 16)):
        """Endless distinct documents made of real paragraphs."""
        rng = random.Random(seed)
        while True:
            yield "\n".join(rng.choices(self._paragraphs, k=paragraphs(rng)))

    def large(self, megabytes, suffix=".jsonl"):
        return self.file(
            f"large-{megabytes}{suffix}", lambda path: write_jsonl(path, up_to(self.recombined(), megabytes))
        )

    def one_document(self, megabytes):
        text = "\n".join(up_to(self.recombined(1), megabytes))
        return self.file(f"document-{megabytes}.jsonl", lambda path: write_jsonl(path, [text]))

    def long_books(self, megabytes):
        """Documents with the lengths of the real books."""
        lengths = [len(book) // 450 for book in self.books("en")]
        books = up_to(self.recombined(2, lambda rng: rng.choice(lengths)), megabytes)
        return self.file(f"books-{megabytes}.jsonl", lambda path: write_jsonl(path, books))

    def short(self, millions):
        rng = random.Random(3)
        texts = (f"{rng.choice(self._paragraphs)[:60]} {number}" for number in range(millions * 1_000_000))
        return self.file(f"short-{millions}.jsonl", lambda path: write_jsonl(path, texts))
