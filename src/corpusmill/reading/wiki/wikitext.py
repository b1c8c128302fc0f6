"""Wikitext to plain text, in a fixed number of passes that each take linear time."""

import re
from collections import Counter
from collections.abc import Mapping

from corpusmill.reading.settings import WikiSettings
from corpusmill.reading.wiki import blocks, tags
from corpusmill.reading.wiki.calls import PageFacts
from corpusmill.reading.wiki.definitions import Definitions
from corpusmill.reading.wiki.dialect import WikiDialect
from corpusmill.reading.wiki.links import resolve_links
from corpusmill.reading.wiki.marks import BREAK, CITATION, GAP, HOLE, LITERAL, Stash
from corpusmill.reading.wiki.mending import mend
from corpusmill.reading.wiki.sections import without_link_sections
from corpusmill.reading.wiki.tables import drop_closed_tables, drop_tables
from corpusmill.reading.wiki.templates import Expander
from corpusmill.reading.wiki.variants import choose_variants

_FILE, _CATEGORY = 6, 14
_SWITCH = re.compile(r"__(?:[^\W\da-z_]{2,30}+_?){1,4}_(?<=__)|__(?:notoc|toc|forcetoc|noeditsection)__")
_SPACING_ENTITY = re.compile(
    r"&(?:thinsp|ensp|emsp|hairsp|shy|lrm|rlm|#32|#160|#x[aA]0|#820[1267]|#8239|#x20[02][9aAeEfF]);"
)
_SPACES = re.compile("  +")
_EMPTY_BRACKETS = re.compile(r"\((?<= \() ?\)")
_WORD = re.compile(rf"[^\W_]|{LITERAL}")
#: Spaces of other widths become plain; soft hyphens and direction marks only steer the layout.
_SPACING = {
    **dict.fromkeys("\t\xa0\u2009\u202f\u2002\u2003\u200a", " "),
    **dict.fromkeys("\xad\u200e\u200f\ufeff", ""),
}


class Renderer:
    """Renders the pages of one wiki, and counts in `unrendered` the templates that could not be expanded."""

    def __init__(
        self,
        dialect: WikiDialect,
        definitions: Definitions,
        settings: WikiSettings,
        namespaces: Mapping[int, str],
        unrendered: Counter[str],
    ) -> None:
        self._definitions = definitions
        self._dialect, self._settings, self._unrendered = dialect, settings, unrendered
        local = {namespaces[key].casefold() for key in (_FILE, _CATEGORY) if key in namespaces}
        self._hidden_namespaces = dialect.hidden_namespaces | local

    def render(self, wikitext: str, title: str = "", timestamp: str = "") -> str:
        stash = Stash()
        text = tags.take_extensions(f"\n{wikitext}", stash)
        text = without_link_sections(text, self._dialect.link_sections, are_complete=self._dialect.knows_headings)
        expander = Expander(
            drop_closed_tables(text), PageFacts(title, timestamp), self._dialect, self._definitions, stash
        )
        text = drop_tables(expander.expand())
        self._unrendered.update(expander.left_out)
        # Looking for one character is many times faster than any pattern, and most pages have none of these left.
        if "{" in text:
            text = choose_variants(text, self._settings.chinese_variant)
        text = resolve_links(text, self._hidden_namespaces)
        if "_" in text:
            text = _SWITCH.sub("", text)
        text = _plain_spaces(tags.strip_html(text) if "<" in text else text)
        # Empty brackets after a word are what an editor or a stripped tag left, unlike those of `f()`.
        text = _EMPTY_BRACKETS.sub(f"({GAP})", text)
        finished = []
        for kind, line in blocks.drop_link_sections(blocks.split_blocks(text), self._dialect.link_sections):
            if kind == blocks.ITEM and not self._settings.keep_lists:
                continue
            if not line[:1].isalnum() or GAP in line or HOLE in line or BREAK in line or CITATION in line:
                line = self._finish(line, stash)
            if line:
                finished.append((kind, line))
        text = blocks.join_blocks(finished, headings=self._settings.keep_headings)
        # Entities come last, since `&#42;` and its like are how editors keep a character from being markup.
        text = tags.decode_entities(text).strip()
        return stash.restore_literals(text) if LITERAL in text else text

    def _finish(self, text: str, stash: Stash) -> str:
        """A block without its marks; empty if no word is left of it."""
        if BREAK in text:
            lines = (self._finish(line.strip().lstrip(":"), stash) for line in text.split(BREAK))
            return "\n".join(filter(None, lines))
        holes: list[str] = []
        if HOLE in text:
            text, holes = stash.take_holes(text)
        if not _WORD.search(text):
            return ""
        for name in holes:
            self._unrendered[name] += 1
        text = text.replace(CITATION, GAP)
        return mend(text) if GAP in text else text.strip()


def _plain_spaces(text: str) -> str:
    text = _SPACING_ENTITY.sub(lambda entity: tags.decode_entities(entity[0]), text.replace("&nbsp;", " "))
    for character, replacement in _SPACING.items():
        if character in text:
            text = text.replace(character, replacement)
    return _SPACES.sub(" ", text)
