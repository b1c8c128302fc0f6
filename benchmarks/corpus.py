"""The inputs of the benchmarks, built once from a folder of real data. Sizes are those at a `scale` of 1.

The folder holds `wiki/dumps/enwiki-*.bz2`, `books/en/`, `books/zh/`, `web/jsonl/` and `web/html/pages/`.
"""

import bz2
import gzip
import html
import io
import random
import re
from collections import Counter, defaultdict
from functools import cache, cached_property, partial
from itertools import chain, cycle
from pathlib import Path

import orjson

from corpusmill.base.compression import zstd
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


def write_records(path, records):
    openers = {".gz": partial(gzip.open, compresslevel=1), ".zst": zstd.open}
    with openers.get(path.suffix, open)(path, "wb") as file:
        file.writelines(orjson.dumps(record) + b"\n" for record in records)


def write_jsonl(path, texts):
    write_records(path, ({"text": text} for text in texts))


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
    def __init__(self, data, folder, scale):
        self.data, self.folder, self._scale = data, folder, scale
        self.folder.mkdir(parents=True, exist_ok=True)

    def _up_to(self, items, megabytes):
        return up_to(items, megabytes * self._scale)

    def count(self, millions):
        return round(millions * 1e6 * self._scale)

    def megabytes(self, path):
        """Of the text in JSONL, of the XML in a dump, and of a folder's WARC files when unpacked."""

        def count():
            if path.is_dir():
                return sum(len(gzip.decompress(file.read_bytes())) for file in path.iterdir())
            if path.suffix == ".bz2":
                with bz2.open(path) as dump:
                    return dump.seek(0, io.SEEK_END)
            return sum(len(text.encode()) for text in read_jsonl(path))

        return int(self.file(f"{path.name}.size", lambda file: file.write_text(str(count()))).read_text()) / MB

    def file(self, name, write):
        path = self.folder / name
        if not path.exists():
            write(unfinished := self.folder / f"partial-{name}")
            unfinished.rename(path)
        return path

    def books(self, language):
        for path in sorted((self.data / "books" / language).iterdir()):
            yield read_book(path.read_bytes(), file=path.name, encoding=None, counts=defaultdict(Counter)).text

    @cached_property
    def dumps(self):
        files = sorted(self.data.glob("wiki/dumps/enwiki-*.bz2"))
        return [bz2.decompress(path.read_bytes()) for path in (files if self._scale > 0.1 else files[-2:-1])]

    def _web_documents(self):
        source = Source.model_validate({"format": "wikipedia", "paths": ["-"], "language": "en"})
        largest = io.BytesIO(max(self.dumps, key=len))
        pages = read_pages(largest, file="dump", site=None, source=source, counts=defaultdict(Counter))
        for text in chain(self.books("en"), (page.text for page in pages if not page.dropped)):
            yield from in_documents(text)
        yield from self.web_pages()

    def web_pages(self):
        for path in sorted((self.data / "web" / "jsonl").iterdir()):
            yield from read_jsonl(path)

    def web(self, megabytes=None):
        """Distinct English text: books, web pages and Wikipedia's prose."""
        whole = self.file(
            "web.jsonl", lambda path: write_jsonl(path, shuffled(self._up_to(self._web_documents(), 100)))
        )
        return self._slice(whole, megabytes)

    def chinese(self, megabytes=None):
        documents = (document for book in self.books("zh") for document in in_documents(book))
        return self._slice(
            self.file("zh.jsonl", lambda path: write_jsonl(path, shuffled(self._up_to(documents, 100)))), megabytes
        )

    def _slice(self, whole, megabytes):
        if megabytes is None:
            return whole
        name = f"{whole.stem}-{megabytes}.jsonl"
        return self.file(name, lambda path: write_jsonl(path, self._up_to(read_jsonl(whole), megabytes)))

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
            path.write_bytes(
                bz2.compress(b"".join([self._header, *self._up_to(self._pages, megabytes), b"</mediawiki>\n"]))
            )

        return self.file(f"wiki-{megabytes}.xml.bz2", write)

    def multistream(self, megabytes):
        """A multistream dump of that much XML. Its streams repeat, so run it without dedup."""

        def write(path):
            starts = range(0, len(self._pages), PAGES_PER_STREAM)
            plain = [b"".join(self._pages[start : start + PAGES_PER_STREAM]) for start in starts]
            streams = [self._header, *self._up_to(cycle(plain), megabytes), b"</mediawiki>\n"]
            path.write_bytes(b"".join(map(cache(bz2.compress), streams)))

        return self.file(f"multistream-{megabytes}.xml.bz2", write)

    @cached_property
    def _paragraphs(self):
        return [line for text in read_jsonl(self.web()) for line in text.split("\n") if 200 <= len(line) <= 1000]

    def recombined(self, seed=0):
        """Endless distinct documents made of real paragraphs."""
        rng = random.Random(seed)
        while True:
            yield "\n".join(rng.choices(self._paragraphs, k=rng.randint(2, 16)))

    def large(self, megabytes, suffix=".jsonl"):
        return self.file(
            f"large-{megabytes}{suffix}", lambda path: write_jsonl(path, self._up_to(self.recombined(), megabytes))
        )

    def one_document(self, megabytes):
        text = "\n".join(self._up_to(self.recombined(1), megabytes))
        return self.file(f"document-{megabytes}.jsonl", lambda path: write_jsonl(path, [text]))

    def crawl(self, megabytes, files=10):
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
            for number, page in enumerate(self._up_to(copies, megabytes)):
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
            f"menus-{millions}.jsonl", lambda path: write_jsonl(path, map(text, range(self.count(millions))))
        )

    def short(self, millions):
        rng = random.Random(3)
        texts = (f"{rng.choice(self._paragraphs)[:60]} {number}" for number in range(self.count(millions)))
        return self.file(f"short-{millions}.jsonl", lambda path: write_jsonl(path, texts))

    def graded(self, millions, topics):
        """Short documents with a topic and a grade."""

        def record(number):
            fields = {"topic": f"t{rng.randrange(topics)}", "grade": round(rng.random(), 3)}
            return {"text": f"{rng.choice(self._paragraphs)[:60]} {number}"} | fields

        rng, numbers = random.Random(0), range(self.count(millions))
        return self.file(f"graded-{millions}.jsonl", lambda path: write_records(path, map(record, numbers)))

    def crawled(self, millions):
        """Short pages on a million sites, of which a fifth are copies."""

        def record(number):
            own = rng.randrange(number + 1) if rng.random() < 0.25 else number
            url = f"https://www.site{rng.randrange(1_000_000)}.example/pages/{number}"
            text = f"{self._paragraphs[own % len(self._paragraphs)][:60]} {own}"
            return {"text": text, "url": url, "date": "2024-03-01T10:00:00Z"}

        rng, numbers = random.Random(0), range(self.count(millions))
        return self.file(f"crawled-{millions}.jsonl", lambda path: write_records(path, map(record, numbers)))

    def spliced_chinese(self, megabytes):
        """Runs of real text joined at random. Nearly every clause is new, as in a large corpus."""

        def documents():
            text, rng = "".join("".join(read_jsonl(self.chinese())).split()), random.Random(0)
            while True:
                yield "".join(text[start : start + 8] for start in rng.choices(range(len(text)), k=160))

        return self.file(
            f"spliced-{megabytes}.jsonl", lambda path: write_jsonl(path, self._up_to(documents(), megabytes))
        )

    def conversations(self, size):
        """The web text as conversations of four turns and `size` characters, each also as one plain text."""

        def records():
            text, roles = " ".join(read_jsonl(self.web())), ("user", "assistant") * 2
            for start in range(0, len(text) - size, size):
                said = [text[at : at + size // 4] for at in range(start, start + size, size // 4)]
                turns = [{"role": role, "content": saying} for role, saying in zip(roles, said, strict=True)]
                yield {"text": "".join(said), "messages": turns}

        return self.file(f"chat-{size}.jsonl", lambda path: write_records(path, records()))

    def fasttext_model(self):
        """With the dimensions and word pairs of DCLM's, on labels that mean nothing."""
        import fasttext

        def write(path):
            lines = (f"__label__{n % 2} {' '.join(text.split())}\n" for n, text in enumerate(read_jsonl(self.web(5))))
            (examples := Path(f"{path}.txt")).write_text("".join(lines))
            settings = {"wordNgrams": 2, "bucket": self.count(2), "epoch": 1, "thread": 12, "verbose": 0}
            fasttext.train_supervised(str(examples), **settings).save_model(str(path))

        return self.file("fasttext.bin", write)
