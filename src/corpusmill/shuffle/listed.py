"""The lists that `remove` names, and the kinds of entry on them."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from corpusmill.base.readable import why_unreadable
from corpusmill.errors import UserError

MOST_ENTRIES = 1_000_000
_LONGEST_LINE = 10_000
OUR_ID = re.compile("[0-9a-fA-F]{32}")
_TEXT_LINE = re.compile("text: ?([0-9a-f]{16})([0-9a-f]{16})", re.IGNORECASE)
_COMMENT = re.compile(r"\s+#.*")


def read_lists(names: Iterable[str]) -> dict[str, list[str]]:
    """The entries of each list, once each. Blank lines and those that begin with `#` are none."""
    lists, count = {}, 0
    for name in map(os.path.normpath, names):
        entries: set[str] = set()
        for line in _lines(Path(name).expanduser()):
            if line and not line.startswith("#"):
                entries.add(line)
            if count + len(entries) > MOST_ENTRIES:
                raise UserError(
                    f"remove: {name} takes the lists past {MOST_ENTRIES:,} entries. Drop so many documents with "
                    "`clean.url_blocklist` or `clean.filters`."
                )
        lists[name] = sorted(entries)
        count += len(entries)
    return lists


def without_comment(entry: str) -> str:
    return _COMMENT.sub("", entry).strip('"')


def text_line(marks: Sequence[int]) -> str:
    """The entry that names a text by its two marks."""
    return "text:{:016x}{:016x}".format(*marks)


def marks_in(entry: str) -> list[int]:
    """The inverse of `text_line`. Empty for any other entry."""
    line = _TEXT_LINE.fullmatch(without_comment(entry))
    return [int(half, 16) for half in line.groups()] if line else []


def is_our_id(entry: str) -> bool:
    return bool(OUR_ID.fullmatch(without_comment(entry).rpartition(":")[2].strip())) and not marks_in(entry)


def _lines(file: Path) -> Iterator[str]:
    if problem := why_unreadable(file):
        raise UserError(f"remove: {file} {problem}. Name a text file, by its path from the working directory.")
    with file.open(encoding="utf-8-sig", errors="replace") as text:
        for number, line in enumerate(iter(lambda: text.readline(_LONGEST_LINE), ""), 1):
            if "\ufffd" in line or "\0" in line or len(line) == _LONGEST_LINE:
                raise UserError(
                    f"remove: line {number} of {file} is not an id or a URL in UTF-8. Save the list as plain UTF-8 "
                    "text, with one on each line."
                )
            yield line.strip().strip('\ufeff"')
