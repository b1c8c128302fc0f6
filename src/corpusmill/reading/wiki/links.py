"""Links: most leave their label, while files, categories and other languages leave nothing."""

import re
from collections.abc import Set

from corpusmill.reading.wiki.marks import GAP

# Splitting at a plain link keeps the label, and runs no Python code for each link.
_PLAIN = re.compile(r"\[\[(?:[^\[\]|:\n]*+\|([^\[\]]++)|([^\[\]|:\n]++))\]\]")
#: An address ends where markup begins.
_EXTERNAL = re.compile(
    r"\[(?:(?:https?:|ftps?:|irc:|gopher:)?//|mailto:|news:)"
    r"(?:[^\s\[\]'<\"]++|'(?!'))*+[ \t]*+([^\[\]\n]*+)\]"
)
#: A link with no other link inside. Labels and captions may hold single brackets.
_INNERMOST = re.compile(r"\[\[(?!\[)([^\[\]|\n]*+)(?:\|((?:[^\[\]]++|\[[^\[\]]*+\]|\[(?!\[)|\](?!\]))*+))?\]\]")
_UNCLOSED = re.compile(r"\[\[(?:([^\[\]|:\n]{1,30}+):[^\[\n]*+|[^\[\]|\n]{0,100}+\|)?|\]\]")
_MEDIA = re.compile(r"\.(?:jpe?g|png|svg|gif|tiff?|webp|og[gva]|webm|mp3|wav|flac|midi?|pdf|djvu|stl)\s*$", re.I)
_LANGUAGE = re.compile(r"(?!doi|hdl|mw|rfc|voy|wmf|wp)[a-z]{2,3}(?:-[a-z]+)*|simple")
_MAX_DEPTH = 4


def resolve_links(text: str, hidden_namespaces: Set[str]) -> str:
    """The text with labels for links. `hidden_namespaces` has the folded names of those for files and categories."""

    def replace(link: re.Match[str]) -> str:
        target, label = link[1].strip(), link[2]
        prefix, colon, _ = target.partition(":")
        if colon and prefix:
            prefix = prefix.strip().replace("_", " ")
            if prefix.casefold() in hidden_namespaces or (_MEDIA.search(target) and prefix.casefold() != "media"):
                return GAP
            if not label and _LANGUAGE.fullmatch(prefix):
                return GAP
        return label or target.removeprefix(":")

    def replace_unclosed(rest: re.Match[str]) -> str:
        return GAP if rest[1] is None or rest[1].casefold() in hidden_namespaces else rest[0][2:].replace("]]", "")

    text = _EXTERNAL.sub(lambda link: link[1] or GAP, "".join(filter(None, _PLAIN.split(text))))
    for _ in range(_MAX_DEPTH):
        if "[[" not in text:
            break
        text = _INNERMOST.sub(replace, text)
    return _UNCLOSED.sub(replace_unclosed, text) if "[[" in text or "]]" in text else text
