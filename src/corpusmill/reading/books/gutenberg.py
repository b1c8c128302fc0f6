"""A Project Gutenberg file as one document."""

import re
from collections import Counter

from corpusmill.base.text.encoding import claimed_codec, decode
from corpusmill.reading.books.boilerplate import book_text
from corpusmill.reading.books.notes import drop_bracketed, drop_notes
from corpusmill.reading.books.wrapping import unwrap
from corpusmill.reading.context import Record

_EDGE_CHARS = 20_000
_DECLARED = re.compile(rb"^Character set encoding: *([\w -]+)", re.MULTILINE | re.IGNORECASE)
#: A value may run on over indented lines.
_FIELD = re.compile(r"^ *(Title|Author|Language): *(\S.*(?:\n +(?!\w+:)\S.*)*)", re.MULTILINE)
_NUMBER = re.compile(r"(?:\[E-?(?:book|text) #|GUTENBERG EBOOK (?=[0-9]+ \*))([0-9]+)", re.IGNORECASE)
#: Old headers and most footers name the book in a sentence.
_BYLINE = re.compile(
    r"Project Gutenberg(?:['’]s(?: E-?(?:text|book))?| E-?(?:text|book))(?: of)?,? (?!of )(?P<title>[^\n*]{1,200}?)"
    r"(?:,? (?:by|von) (?P<author>[^\n*]+?))?[* ]*$",
    re.MULTILINE | re.IGNORECASE,
)


def read_book(data: bytes, *, file: str, encoding: str | None, counts: dict[str, Counter[str]]) -> Record:
    text, boilerplate = book_text(_plain_lines(decode(data, encoding or declared_encoding(data))))
    counts["books"]["with_markers" if boilerplate else "without_markers"] += 1
    if boilerplate:
        text = drop_bracketed(text)
        text = drop_notes(text)
    text = unwrap(text)
    meta = _metadata(boilerplate)
    return Record(file, 0, text, meta.get("title", ""), meta or None, dropped="" if text else "empty")


def _plain_lines(text: str) -> str:
    for ending in ("\r\r\n", "\r\n", "\r"):
        text = text.replace(ending, "\n")
    return text.replace("\x1a", "")  # The end-of-file mark of DOS.


def declared_encoding(data: bytes) -> str | None:
    """The header's claim. It is often wrong, but `decode` lets evident UTF-8 outrank it."""
    declared = _DECLARED.search(data, 0, _EDGE_CHARS)
    return claimed_codec(declared[1].decode().strip().replace("ISO Latin", "Latin")) if declared else None


def _metadata(boilerplate: str) -> dict[str, str]:
    meta: dict[str, str] = {}
    for name, value in _FIELD.findall(boilerplate):
        meta.setdefault(name.lower(), " ".join(value.split()))
    if "title" not in meta:
        bylines = [line for line in _BYLINE.finditer(boilerplate) if line["author"] or " of " in line[0]]
        if byline := next((line for line in bylines if line["author"]), bylines[0] if bylines else None):
            meta = {name: value.strip('", ') for name, value in byline.groupdict().items() if value} | meta
    if number := _NUMBER.search(boilerplate):
        meta["id"] = number[1]
    return meta
