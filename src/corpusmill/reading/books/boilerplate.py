"""The line between a book and Project Gutenberg's header, footer and licence, in all their generations."""

import re
from itertools import pairwise

_EBOOK = r"(?:THE |THIS )?(?:COPYRIGHTED )?PROJECT GUTENBERG"
# The closing stars of a long title stand on the next line.
_REST = r"(?:[^\n*]*+\n[^\n*]{1,80}+\*{3} *+(?=\n)|.*)"
_MARKER = re.compile(
    r"\n[ \t]*+(?=[*\[(ET<])(?:"
    rf"(?P<start>\*++ *START OF {_EBOOK}{_REST})"
    r"|(?P<small_print_end>\**+ *END[* ]++THE SMALL PRINT.*"
    r"|\*SMALL PRINT! Ver\S+ FOR COPYRIGHT PROTECTED ETEXTS\*END\*)"
    rf"|(?P<end>\*++ *END OF {_EBOOK}{_REST})"
    r"|(?P<licence>\*++ *START[*: ]++(?:THE SMALL PRINT|FULL LICENSE).*|THE FULL PROJECT GUTENBERG.? LICENSE"
    r"|[* ]*This file should be named \S+\.txt.*)"
    r")",
    re.IGNORECASE,
)
#: The last words of a book, ahead of the marker or in place of it. Collections have one after each work.
_FAREWELL = re.compile(
    r"\n[ \t*]*+(?:(?:The )?End of|Ende d[ie]|Fin d[eu]|Fim d[eo]|Einde van)[^\n]{0,40}?Proje[ck]?t[oe]?\s++Gutenberg",
    re.IGNORECASE,
)
_HEADER = re.compile(
    r"\A\s*+\**+(?:The )?Project Gutenberg(?:['’]s)? E-?(?:book|text)|This e-?book is for the use of anyone anywhere",
    re.I,
)
#: What may follow a farewell without being part of the book.
_AFTERWORD_CHARS = 1500
#: Headers, with the small print, are shorter than this.
_HEADER_CHARS = 16_000


def book_text(text: str) -> tuple[str, str]:
    """The book, and all that surrounds it. The latter is empty for a file without any marker."""
    text = f"\n{text}\n"
    markers = [(match.lastgroup, *match.span()) for match in _MARKER.finditer(text)]
    kept, rest = [], []
    edges = [("top", 0, 0), *markers, ("bottom", len(text), len(text))]
    # A licence that the book follows ends the header. One that nothing follows ends the book.
    book_follows = any(
        left[0] in ("start", "small_print_end") and right[1] - left[2] > (left[0] != "start") * 10
        for left, right in pairwise(edges)
    )
    for (left, marker_start, start), (right, end, _) in pairwise(edges):
        rest.append(text[marker_start:start])
        if left == "top":
            is_book = right in ("end", "bottom") or not book_follows
        elif right in ("start", "small_print_end"):
            is_book = left in ("start", "small_print_end") and end - start > _HEADER_CHARS
        else:
            is_book = left in ("start", "small_print_end")
        cut = _farewell(text, start, end, before_header=right in ("start", "licence")) if is_book else start
        kept.append(text[start:cut])
        rest.append(text[cut:end])
    if header := edges[1][0] != "start" and _HEADER.search(kept[0], 0, 2000):
        # A header that has lost its marker. Its paragraphs go with the notes.
        rest.insert(0, kept[0][: header.end() + 1500])
    return "\n\n\n".join(book for book in kept if book and not book.isspace()), "".join(rest).strip()


def _farewell(text: str, start: int, end: int, *, before_header: bool) -> int:
    """Where the book ends within a stretch."""
    reach = _HEADER_CHARS if before_header else _AFTERWORD_CHARS
    farewell = _FAREWELL.search(text, max(end - reach, start), end)
    return farewell.start() if farewell else end
