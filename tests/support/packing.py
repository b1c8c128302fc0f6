"""Small corpora in every input format, and the ways to pack them."""

import bz2
import csv
import gzip
import io
import json
import lzma
import tarfile
import zipfile
from xml.sax.saxutils import escape

import pyarrow as pa
import pyarrow.parquet as pq
import zstandard

COMPRESSORS = {
    "gz": lambda data: gzip.compress(data, mtime=0),
    "bz2": bz2.compress,
    "xz": lambda data: lzma.compress(data, preset=0),
    "zst": zstandard.compress,
}
WIKI_HEADER = b'<mediawiki xml:lang="en">\n  <siteinfo><dbname>enwiki</dbname></siteinfo>\n'
WIKI_FOOTER = b"</mediawiki>\n"


def _pairs(members):
    return members.items() if isinstance(members, dict) else members


def tar(members):
    with tarfile.open(fileobj=(packed := io.BytesIO()), mode="w") as archive:
        for name, data in _pairs(members):
            info = tarfile.TarInfo(name)
            info.size = len(data)
            archive.addfile(info, io.BytesIO(data))
    return packed.getvalue()


def zipped(members, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for name, data in _pairs(members):
            archive.writestr(zipfile.ZipInfo(name), data, method)
    return packed.getvalue()


def records(texts):
    return [{"n": str(number), "text": text} for number, text in enumerate(texts)]


def jsonl(texts):
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records(texts)).encode()


def delimited(texts, delimiter=","):
    writer = csv.DictWriter(written := io.StringIO(), ["n", "text"], delimiter=delimiter)
    writer.writeheader()
    writer.writerows(records(texts))
    return written.getvalue().encode()


def parquet(table, **options):
    pq.write_table(table if isinstance(table, pa.Table) else pa.table(table), packed := io.BytesIO(), **options)
    return packed.getvalue()


def wet_record(text, kind="conversion"):
    body = text.encode()
    headers = f"WARC/1.0\r\nWARC-Type: {kind}\r\nWARC-Target-URI: http://example.org/\r\nContent-Length: {len(body)}"
    return headers.encode() + b"\r\n\r\n" + body + b"\r\n\r\n"


def wiki_pages(texts):
    page = "  <page><title>P{0}</title><ns>0</ns><id>{0}</id><revision><text>{1}</text></revision></page>\n"
    return [page.format(number, escape(text)).encode() for number, text in enumerate(texts)]


def wiki_dump(texts):
    return b"".join([WIKI_HEADER, *wiki_pages(texts), WIKI_FOOTER])


def wiki_streams(texts, pages_each=2):
    """The bzip2 streams of a multistream dump."""
    pages = wiki_pages(texts)
    runs = (b"".join(pages[start : start + pages_each]) for start in range(0, len(pages), pages_each))
    return [bz2.compress(xml, 1) for xml in (WIKI_HEADER, *runs, WIKI_FOOTER)]


def epub(chapters, extra=None):
    """The chapters are stored, and listed in the manifest, in the reverse of their reading order."""
    names = [f"chapter {number}.xhtml" for number in range(len(chapters))]
    items = [
        f'<item id="{name}" href="{name.replace(" ", "%20")}" media-type="application/xhtml+xml"/>' for name in names
    ]
    spine = "".join(f'<itemref idref="{name}"/>' for name in names)
    package = (
        "<package><metadata><dc:title>The Mill</dc:title><dc:creator>Anon</dc:creator></metadata>"
        f"<manifest>{''.join(reversed(items))}</manifest><spine>{spine}</spine></package>"
    )
    pages = {
        f"OEBPS/{name}": f"<html><head><title>x</title></head><body>{body}</body></html>"
        for name, body in zip(names, chapters, strict=True)
    }
    container = '<container><rootfiles><rootfile full-path="OEBPS/content.opf"/></rootfiles></container>'
    start = {"mimetype": "application/epub+zip", "META-INF/container.xml": container, "OEBPS/content.opf": package}
    return zipped(start | dict(reversed(pages.items())) | (extra or {}))
