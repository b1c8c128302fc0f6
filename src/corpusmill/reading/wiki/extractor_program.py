"""`extractor: wikiextractor`: that program in a subprocess, with every page still accounted for."""

import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TextIO
from xml.sax.saxutils import escape

import orjson

from corpusmill.errors import UserError
from corpusmill.reading.context import Record
from corpusmill.reading.wiki.pages import Site, WikiPage

_TEMPLATE, _MODULE = 10, 828
_QUOTES = {'"': "&quot;"}


def extract_with_program(
    pages: Iterable[tuple[WikiPage, Record]], site: Site, file: str, scratch: Path | None
) -> Iterator[Record]:
    """The records, each article with the program's text. `site` must be filled by the time the first page arrives.

    The program prints nothing, and no error, for a dump without a header or without `<ns>`. So it is given a copy in
    today's schema, whose pages are numbered in order.
    """
    with tempfile.TemporaryDirectory(dir=scratch) as name:
        dump, records, output = (Path(name) / part for part in ("dump.xml", "records.jsonl", "output.jsonl"))
        with dump.open("w", encoding="utf-8") as xml, records.open("wb") as lines:
            for number, (page, record) in enumerate(pages, 1):
                if number == 1:
                    _write_header(xml, site)
                _write_page(xml, page, number, _namespace(page, record, site), record.dropped == "redirect")
                record.text = ""
                lines.write(orjson.dumps(record, option=orjson.OPT_APPEND_NEWLINE))
            xml.write("</mediawiki>\n")
        if not records.stat().st_size:
            return
        _run(dump, output, file)
        with records.open("rb") as lines, output.open("rb") as results:
            yield from _merged((Record(**orjson.loads(line)) for line in lines), results, file)


def _run(dump: Path, output: Path, file: str) -> None:
    command = [sys.executable, "-P", "-X", "utf8", "-m", "wikiextractor.WikiExtractor", "--quiet", "--json"]
    with output.open("wb") as results:
        done = subprocess.run(
            [*command, "--processes", "1", "--output", "-", dump.resolve()], stdout=results, stderr=subprocess.PIPE
        )
    # Its workers can die without changing the exit status.
    if done.returncode or b"Traceback" in done.stderr:
        last_words = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise UserError(
            f"WikiExtractor failed on {file} (status {done.returncode}): {last_words} "
            "Raise `memory_mb` if it was killed, or use `extractor: builtin`."
        )


def _merged(records: Iterable[Record], results: Iterable[bytes], file: str) -> Iterator[Record]:
    articles = map(orjson.loads, results)
    article = next(articles, None)
    for number, record in enumerate(records, 1):
        if article and article["id"] == str(number):
            record.text = "" if record.dropped else article["text"].strip()
            article = next(articles, None)
        elif not record.dropped:
            record.dropped = "skipped_by_wikiextractor"
        yield record
    if article:
        raise UserError(f"WikiExtractor returned the pages of {file} out of order. Install version 3.1.0.")


def _namespace(page: WikiPage, record: Record, site: Site) -> str:
    if page.namespace or record.dropped != "other_namespace":
        return page.namespace or "0"
    prefix = page.title.partition(":")[0]
    return str(_TEMPLATE if prefix == site.namespaces.get(_TEMPLATE, "Template") else 4)


def _write_header(xml: TextIO, site: Site) -> None:
    xml.write(f"<mediawiki>\n  <siteinfo>\n    <base>{escape(site.base or '/wiki/')}</base>\n    <namespaces>\n")
    for key, name in ({_TEMPLATE: "Template", _MODULE: "Module"} | site.namespaces).items():
        if name:
            xml.write(f'      <namespace key="{key}" case="first-letter">{escape(name)}</namespace>\n')
    xml.write("    </namespaces>\n  </siteinfo>\n")


def _write_page(xml: TextIO, page: WikiPage, number: int, namespace: str, redirect: bool) -> None:
    """An element on each line, since the program reads by lines."""
    xml.write(f"  <page>\n    <title>{escape(page.title, _QUOTES)}</title>\n    <ns>{escape(namespace)}</ns>\n")
    xml.write(f"    <id>{number}</id>\n" + '    <redirect title="" />\n' * (redirect or page.redirect))
    text = escape(page.revision.get("text", ""), _QUOTES)
    xml.write(f'    <revision>\n      <id>{number}</id>\n      <text xml:space="preserve">{text}</text>\n')
    xml.write("    </revision>\n  </page>\n")
