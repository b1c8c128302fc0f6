"""Expansion of a page's `{{templates}}`, from the outside in, so that a known infobox costs one look-up."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from corpusmill.reading.wiki.boxes import ends_a_sentence, letters
from corpusmill.reading.wiki.calls import Call, PageFacts
from corpusmill.reading.wiki.definitions import Definitions
from corpusmill.reading.wiki.dialect import Choice, WikiDialect
from corpusmill.reading.wiki.marks import ANY, EQUALS, GAP, PIPE, UNKNOWN, Stash, gap_at
from corpusmill.reading.wiki.nesting import Span, spans
from corpusmill.reading.wiki.tags import take_extensions, unescape_extensions
from corpusmill.reading.wiki.transclusion import Transcluder

_OPENER = re.compile(r"\{\{(?!\{)(?:[^{}]*+\}\}(?P<whole>))?")
_BRACES = re.compile(_OPENER.pattern + r"|\}\}(?P<close>)")
_PARAMETER = re.compile(r"\{\{\{[^{}|]*+\|?([^{}]*+)\}\}\}")
_NAME = re.compile(r"\s*+(?:(?i:(?:safe)?subst|template):)?([^|:{}]{0,200}+:?)")
#: The name of a template that nothing closes, if an argument follows on the next line.
_UNCLOSED_NAME = re.compile(r"[^|{}\n]{0,200}+(?=\n ?\|)")
_LINE_ENDS = re.compile(rf"[ \t{GAP}]{{0,20}}+(?:\n|\Z|\{{\{{)")
#: Pipes and equals signs in links, tags and variant markup do not split arguments.
_ENCLOSED = re.compile(r"\[\[[^\[\]]*+\]\]|-\{[^{}]*+\}-|<[a-zA-Z]++ [^<>|]*+>")
#: Deeper templates are left unrendered, which bounds how often text is copied.
_MAX_DEPTH = 12
_PHRASE_WORDS = 4


class _Place(NamedTuple):
    """A template in the page's text."""

    start: int
    end: int
    inner: Sequence[Span]
    depth: int
    #: Only other templates precede it on its line.
    begins_line: bool


class Expander:
    """Expands the templates of one page."""

    def __init__(
        self, text: str, page: PageFacts, dialect: WikiDialect, definitions: Definitions, stash: Stash
    ) -> None:
        self._text = _PARAMETER.sub(r"\1", text)
        self._page, self._dialect, self._stash = page, dialect, stash
        self._transcluder = Transcluder(definitions, dialect, page)
        #: The templates beside the text that could not be expanded. They leave no hole in it.
        self.left_out: list[str] = []

    def expand(self) -> str:
        text = self._replace(0, len(self._text), spans(self._text, _BRACES, _OPENER), depth=0)
        return text.replace("}}", GAP) if "}" in text else text

    def _replace(self, start: int, end: int, templates: Sequence[Span], depth: int) -> str:
        """The stretch from `start` to `end`, with the templates in it rendered."""
        text, begins_line = self._text, False
        pieces: list[str] = []
        for opening, closing, inner in templates:
            before = text[start:opening]
            last = before.rstrip(f" \t{GAP}")[-1:]
            begins_line = last == "\n" if last else begins_line
            if inner is None:
                name = _UNCLOSED_NAME.match(text, closing, end)
                result, start = GAP, name.end() if name else closing
            else:
                result, start = self._render(_Place(opening, closing, inner, depth, begins_line)), closing
            pieces += (before, _protect(result) if depth else result)
        pieces.append(text[start:end])
        return "".join(pieces)

    def _render(self, place: _Place) -> str:
        text = self._text
        head = _NAME.match(text, place.start + 2, place.end - 2)
        assert head
        # A colon ends the name of a parser function, as in `formatnum:4200`, and is part of that name here.
        choice = self._dialect.find(head[1])
        if isinstance(choice.rule, str):
            return choice.rule or gap_at(text, place.start, place.end)
        ways = (self._by_rule, self._by_definition)
        for way in ways if choice.is_own else reversed(ways):
            if (result := way(place, head, choice)) is not None:
                # `5{{frac|1|2}}` must not become 51/2.
                fuses = result[:1].isdigit() and text[place.start - 1].isdigit()
                return f" {result}" if fuses else result or gap_at(text, place.start, place.end)
        return self._unrendered(place, head, choice)

    def _arguments(self, place: _Place, head: re.Match[str]) -> dict[str, str]:
        if place.depth >= _MAX_DEPTH:
            return {}
        body = self._replace(head.end(), place.end - 2, place.inner, place.depth + 1)
        return _split_arguments(f"|{body}" if head[1].endswith(":") else body)

    def _by_rule(self, place: _Place, head: re.Match[str], choice: Choice) -> str | None:
        if not callable(choice.rule) or place.depth >= _MAX_DEPTH:
            return None
        arguments = self._arguments(place, head)
        return choice.rule(Call(arguments, choice.name, choice.matched, self._page, self._dialect.conventions))

    def _by_definition(self, place: _Place, head: re.Match[str], choice: Choice) -> str | None:
        has_computed_name = self._text[head.end()] == "{"
        if not has_computed_name and not self._transcluder.may_know(head[1].strip()):
            return None
        # A comment that began a line has left two gaps, which would count as a value.
        call = self._text[place.start : place.end].replace(GAP * 2, "")
        stands_alone = not choice.name.startswith("#") and self._stands_alone(place)
        text = self._transcluder.prose(call, "" if has_computed_name else head[1].strip(), stands_alone=stands_alone)
        if UNKNOWN in text:
            if not letters(text):
                return None
            text = text.replace(UNKNOWN, self._stash.hole(_counted_name(choice)))
        text = unescape_extensions(text)
        return take_extensions(text, self._stash) if "<" in text else text

    def _unrendered(self, place: _Place, head: re.Match[str], choice: Choice) -> str:
        """What stands for an unknown template. Around nothing but a phrase, it most likely styles or quotes that."""
        text, name = self._text, _counted_name(choice)
        is_beside = self._stands_alone(place) and not place.depth
        # What runs over several lines is a box.
        is_box = text.find("\n|", place.start, place.end) >= 0
        may_quote = not is_box and choice.rule is None
        if is_beside or is_box:
            self.left_out.append(name)
            # A notice about other pages has links.
            first = self._arguments(place, head).get("1", "") if may_quote else ""
            return f"\n\n{first}\n\n" if ends_a_sentence(first) and "[[" not in first else GAP
        phrase = _phrase(self._arguments(place, head)) if may_quote and _follows_a_word(text, place.start) else ""
        return phrase + self._stash.hole(name)

    def _stands_alone(self, place: _Place) -> bool:
        return place.begins_line and bool(_LINE_ENDS.match(self._text, place.end))


def _counted_name(choice: Choice) -> str:
    return ANY.sub("", choice.name) or "(computed name)"


def _follows_a_word(text: str, position: int) -> bool:
    """Whether a call stands after a space, in mid-line. Footnotes and maintenance notes cling to their word."""
    return text[position - 1] == " " and (text[position - 2].isalnum() or text[position - 2] in ",:]")


def _phrase(arguments: dict[str, str]) -> str:
    text = arguments.get("1", "")
    return text if len(arguments) == 1 and len(text.split(maxsplit=_PHRASE_WORDS)) >= _PHRASE_WORDS else ""


def _protect(text: str) -> str:
    return text.replace("|", PIPE).replace("=", EQUALS)


def _split_arguments(body: str) -> dict[str, str]:
    """What follows each pipe, by name, the unnamed ones as "1", "2" and so on."""
    arguments, position = {}, 0
    if "[[" in body or "<" in body or "-{" in body:
        body = _ENCLOSED.sub(lambda enclosed: _protect(enclosed[0]), body)
    for argument in body.split("|")[1:]:
        name, equals, value = argument.partition("=")
        if not equals:
            position += 1
            name, value = str(position), argument
        arguments[name.strip().lower()] = value.strip().replace(PIPE, "|").replace(EQUALS, "=")
    return arguments
