"""One wiki's template pages, parsed when they are first called and kept while there is room."""

import re
from collections import OrderedDict
from collections.abc import Callable
from typing import NamedTuple

from corpusmill.reading.wiki.boxes import without_fixed_tables
from corpusmill.reading.wiki.syntax import Nodes, parse
from corpusmill.reading.wiki.tags import escape_extensions

#: A longer page is left unexpanded.
MAX_CHARS = 500_000
#: Parsed, a character takes up to 50 bytes.
_KEPT_CHARS = 1_000_000
_CHARS_PER_ENTRY = 20
_MOST_REDIRECTS = 3
#: Old dumps do not mark redirects, and each language has its own keywords. Any one word between `#` and a link will
#: do, unless the page goes on as a numbered list.
REDIRECT = re.compile(r"\s*+[#＃](?:\s*+redirect\w*+|[^\s\[:]{2,30}+)\s*+:?\s*+\[\[(?!.*\n#)", re.IGNORECASE)
_TARGET = re.compile(r"[^\]|#]*")
_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
_ONLY_INCLUDED = re.compile(r"<onlyinclude>(.*?)(?:</onlyinclude>|\Z)", re.DOTALL)
_NOT_INCLUDED = re.compile(r"<noinclude\s*/>|<noinclude\s*>.*?(?:</noinclude\s*>|\Z)|</?includeonly\s*>", re.S | re.I)


class Definition(NamedTuple):
    nodes: Nodes
    chars: int
    has_parameters: bool
    #: What a call without arguments gave, with its steps, by whether it stood alone.
    results: dict[bool, tuple[str, int]]


def included_text(page: str) -> str:
    """What of a template's page its callers get."""
    page = _COMMENT.sub("", page)
    if "<onlyinclude>" in page:
        page = "".join(_ONLY_INCLUDED.findall(page))
    return _NOT_INCLUDED.sub("", page)


def normal_name(name: str) -> str:
    return " ".join(name.replace("_", " ").replace("\u200e", "").replace("\u200f", "").split())


class Definitions:
    def __init__(self, text_of: Callable[[str], str | None] = lambda name: None, namespace: str = "") -> None:
        """Take `text_of`, which gives a name's `included_text`, and the wiki's own word for `Template`."""
        self._text_of, self._namespaces = text_of, {"template", namespace.casefold() or "template"}
        self._kept: OrderedDict[str, Definition | None] = OrderedDict()
        self._kept_chars = 0

    def without_namespace(self, name: str) -> str:
        prefix, colon, rest = name.partition(":")
        return rest.strip() if colon and prefix.strip().casefold() in self._namespaces else name

    def find(self, name: str) -> Definition | None:
        if name in self._kept:
            self._kept.move_to_end(name)
            return self._kept[name]
        definition = self._kept[name] = self._load(name)
        self._kept_chars += _room_for(name, definition)
        while self._kept_chars > _KEPT_CHARS:
            self._kept_chars -= _room_for(*self._kept.popitem(last=False))
        return definition

    def _load(self, name: str) -> Definition | None:
        for _ in range(_MOST_REDIRECTS + 1):
            text = self._page(normal_name(name))
            if text is None or len(text) > MAX_CHARS:
                return None
            if not (redirect := REDIRECT.match(text)):
                text = without_fixed_tables(escape_extensions(text))
                return Definition(parse(text), len(text), "{{{" in text, {})
            target = _TARGET.match(text, redirect.end())
            assert target
            name = self.without_namespace(target[0].removeprefix(":"))
        return None

    def _page(self, name: str) -> str | None:
        """A template's page. Most wikis begin every title with a capital, but not Wiktionaries or Georgian ones."""
        text, capitalised = self._text_of(name), name[:1].upper() + name[1:]
        return self._text_of(capitalised) if text is None and capitalised != name else text


def _room_for(name: str, definition: Definition | None) -> int:
    return _CHARS_PER_ENTRY + len(name) + (definition.chars if definition else 0)
