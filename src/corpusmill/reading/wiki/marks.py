"""Control characters that stand in for text while a page is rendered. XML cannot hold them, so no page does."""

import re

#: Something was removed here, and the punctuation around it may need mending.
GAP = "\x01"
#: A citation was removed here. A list item that starts with one is a reference.
CITATION = "\x02"
#: A line break within a paragraph.
BREAK = "\x03"
#: `LITERAL`, a number and `END`: text that is not markup, such as TeX.
LITERAL = "\x04"
#: `HOLE`, a number and `END`: a template without a rule.
HOLE = "\x05"
END = "\x06"
#: Within a template's expansion: something that the dump cannot give. It becomes a hole in the page.
UNKNOWN = HOLE
#: `|` and `=` that a nested template produced, and that must not split the arguments of the outer one.
PIPE, EQUALS = "\x07", "\x08"
#: `{`, `}`, `|` and `=` in a template's verbatim text, while it is expanded.
ESCAPED = "\x0e\x0f\x10\x11"

ANY = re.compile(f"[\x01-\x08{ESCAPED}]")
_LITERAL = re.compile(f"{LITERAL}([0-9]{{1,9}}){END}")
_HOLE = re.compile(f"{HOLE}([0-9]{{1,9}}){END}")


class Stash:
    """The literals and holes of one page."""

    def __init__(self) -> None:
        self._items: list[str] = []

    def literal(self, text: str) -> str:
        return self._mark(LITERAL, text)

    def hole(self, template: str) -> str:
        return self._mark(HOLE, template)

    def restore_literals(self, text: str) -> str:
        return _LITERAL.sub(lambda match: self._item(match[1]), text)

    def take_holes(self, text: str) -> tuple[str, list[str]]:
        """The text with gaps for its holes, and the names of their templates."""
        pieces = _HOLE.split(text)
        return GAP.join(pieces[::2]), [self._item(number) for number in pieces[1::2]]

    def _mark(self, kind: str, item: str) -> str:
        self._items.append(item)
        return f"{kind}{len(self._items) - 1}{END}"

    def _item(self, number: str) -> str:
        # A template's rule may have rewritten the digits.
        return self._items[int(number)] if int(number) < len(self._items) else ""


def gap_at(text: str, start: int, end: int) -> str:
    """What the removal of a stretch leaves. Most footnotes cling to the words before them, and need no mending."""
    before = text[start - 1]
    if before.isalnum() or before in ".>}])。":
        return ""
    return "" if before in ",;:!?\"'”’»" and text[end : end + 1] in " \n" else GAP
