"""Removal of tables, in wikitext and in HTML."""

import re
from collections.abc import Callable

from corpusmill.reading.wiki.marks import GAP
from corpusmill.reading.wiki.nesting import spans

# A line that starts with `|}}` ends a template, not a table.
_WIKI = re.compile(rf"\n[ \t:{GAP}]*+(?:(?:<[^<>\n]*+>[ \t]*+)*+\{{\||(?P<close>\|\}}(?!\}}(?!\}}))))")
_HTML = re.compile(r"<(?P<close>/)?table\b[^<>]*+>", re.IGNORECASE)
#: What an unclosed table takes along: its first line and the rows that follow directly.
_ROWS = re.compile(r".*+(?:\n++[ \t]*+(?:[|!]|</?t[rdh]\b).*+)*+")


def drop_closed_tables(text: str) -> str:
    """Safe before templates are expanded, and spares the work on those in the cells."""
    return _drop(text, _WIKI, unclosed=False)


def replace_closed_tables(text: str, replace: Callable[[str], str]) -> str:
    for tokens in (_WIKI, _HTML):
        pieces: list[str] = []
        position = 0
        for start, end, inside in spans(text, tokens):
            if inside is not None:
                pieces += (text[position:start], replace(text[start:end]))
                position = end
        text = "".join(pieces) + text[position:]
    return text


def drop_tables(text: str) -> str:
    return _drop(_drop(text, _WIKI, unclosed=True) if "{" in text else text, _HTML, unclosed=True)


def _drop(text: str, tokens: re.Pattern[str], *, unclosed: bool) -> str:
    kept, position = [], 0
    for start, end, inside in spans(text, tokens):
        if inside is not None:
            kept.append(text[position:start])
            position = max(position, end)
        elif unclosed and end > position and (rows := _ROWS.match(text, end)):
            kept.append(text[position:start])
            position = rows.end()
    return "\n\n".join([*kept, text[position:]])
