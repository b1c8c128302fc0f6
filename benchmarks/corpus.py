"""The inputs of the whole-run benchmarks, built once from a folder of real data.

The folder holds `wiki/dumps/enwiki-*.bz2`, `books/en/`, `books/zh/`, `web/jsonl/` and `web/html/pages/`.
"""

import bz2
import gzip
import html
import io
import random
import re
from collections import Counter, defaultdict
from functools import cached_property
from itertools import cycle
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


def capture(page, number):
    """The three records that Common Crawl writes for a page."""
    response = b"HTTP/1.1 200 OK\r\nContent-Type: text/html; charset=utf-8\r\n\r\n" + page
    blocks = {"request": b"GET / HTTP/1.1\r\n\r\n", "response": response, "metadata": b"fetchTimeMs: 9\r\n"}
    for kind, block in blocks.items():
        headers = {
            "WARC-Type": kind,
            "WARC-Date": "2025-09-01T00:00:00Z",
            "WARC-Record-ID": f"<urn:{kind}:{number}>",
            "WARC-Target-URI": f"https://example.org/{number}",
            "WARC-Identified-Payload-Type": "text/html",
            "Content-Type": "application/warc-fields" if kind == "metadata" else f"application/http; msgtype={kind}",
            "Content-Length": len(block),
        }
        lines = ["WARC/1.0", *(f"{name}: {value}" for name, value in headers.items()), "", ""]
        yield "\r\n".join(lines).encode() + block + b"\r\n\r\n"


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

    def crawl(self, megabytes, files):
        """A folder of WARC files with that much HTML: real pages, each copy with other real paragraphs in its own."""
        rng = random.Random(4)

        def in_place_of(paragraph):
            if (size := len(re.sub(rb"<[^>]*>", b"", paragraph).strip())) < 100:
                return paragraph
            return html.escape(min(rng.sample(self._paragraphs, 5), key=lambda text: abs(len(text) - size))).encode()

        def copy_of(pieces):
            return b"".join(in_place_of(piece) if at % 3 == 2 else piece for at, piece in enumerate(pieces))

        def write(folder):
            folder.mkdir()
            pages = (gzip.decompress(path.read_bytes()) for path in sorted((self.data / "web/html/pages").iterdir()))
            paragraph = re.compile(rb"(<p(?: [^>]*)?>)((?:[^<]++|<(?!/?p[ >]))*+)(?=</p>)")
            copies = map(copy_of, cycle(map(paragraph.split, pages)))
            for number, page in enumerate(up_to(copies, megabytes)):
                with (folder / f"{number % files}.warc.gz").open("ab") as file:
                    file.writelines(gzip.compress(record, 6) for record in capture(page, number))

        return self.file(f"crawl-{megabytes}-in-{files}", write)

    def with_menus(self, millions):
        """Short documents of five lines: two are everywhere, one is in twelve documents, and two are their own."""

        def text(number):
            own = f"{rng.choice(self._paragraphs)[:60]} {number}\nPage {number}"
            return f"Home | About\nSection {number // 12} of the site\n{own}\nAll rights reserved."

        rng = random.Random(5)
        return self.file(
            f"menus-{millions}.jsonl", lambda path: write_jsonl(path, map(text, range(millions * 1_000_000)))
        )

    def short(self, millions):
        rng = random.Random(3)
        texts = (f"{rng.choice(self._paragraphs)[:60]} {number}" for number in range(millions * 1_000_000))
        return self.file(f"short-{millions}.jsonl", lambda path: write_jsonl(path, texts))
