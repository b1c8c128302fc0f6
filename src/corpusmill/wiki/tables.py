"""Removal of tables, in wikitext and in HTML."""

import re

from corpusmill.wiki.marks import GAP
from corpusmill.wiki.nesting import spans

_WIKI = re.compile(rf"\n[ \t:{GAP}]*+(?:(?:<[^<>\n]*+>[ \t]*+)*+\{{\||(?P<close>\|\}}))")
_HTML = re.compile(r"<(?P<close>/)?table\b[^<>]*+>", re.IGNORECASE)
#: What an unclosed table takes along: its first line and the rows that follow directly.
_ROWS = re.compile(r".*+(?:\n++[ \t]*+(?:[|!]|</?t[rdh]\b).*+)*+")


def drop_tables(text: str) -> str:
    for tokens in (_WIKI, _HTML):
        kept, position = [], 0
        for start, end, inside in spans(text, tokens):
            kept.append(text[position:start])
            if inside is not None:
                position = max(position, end)
            elif end > position and (rows := _ROWS.match(text, end)):
                position = rows.end()
        text = "\n\n".join([*kept, text[position:]])
    return text
