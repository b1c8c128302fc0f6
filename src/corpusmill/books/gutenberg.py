"""A Project Gutenberg file as one document."""

import re
from collections import Counter

from corpusmill.corpus.records import Record
from corpusmill.reading.encoding import decode


def read_book(data: bytes, *, file: str, encoding: str | None, counts: dict[str, Counter[str]]) -> Record:
    text = decode(data, encoding).replace("\r\n", "\n")
    text = re.split(r"(?im)^.*\*\*\* ?START OF.*$", text)[-1]
    text = re.split(r"(?im)^.*(?:\*\*\* ?END OF|End of (?:the )?Project Gutenberg)", text)[0]
    return Record(file, 0, "\n\n".join(" ".join(block.split()) for block in text.split("\n\n") if block.strip()))
