"""Expansion of `{{templates}}` by a dialect's rules, from the outside in, so that an infobox costs one look-up."""

import re
from collections.abc import Sequence

from corpusmill.reading.wiki.calls import Call, PageFacts
from corpusmill.reading.wiki.dialect import Dialect
from corpusmill.reading.wiki.marks import ANY, EQUALS, GAP, PIPE, Stash, gap_at
from corpusmill.reading.wiki.nesting import Span, spans

_OPENER = re.compile(r"\{\{(?!\{)(?:[^{}]*+\}\}(?P<whole>))?")
_BRACES = re.compile(_OPENER.pattern + r"|\}\}(?P<close>)")
_PARAMETER = re.compile(r"\{\{\{[^{}|]*+\|?([^{}]*+)\}\}\}")
_NAME = re.compile(r"\s*+(?:(?i:(?:safe)?subst|template):)?([^|:{}]{0,200}+:?)")
#: Pipes and equals signs in links, tags and variant markup do not split arguments.
_ENCLOSED = re.compile(r"\[\[[^\[\]]*+\]\]|-\{[^{}]*+\}-|<[a-zA-Z]++ [^<>|]*+>")
#: Deeper templates are left unrendered, which bounds how often text is copied.
_MAX_DEPTH = 12
_PHRASE_WORDS = 4


class Expander:
    def __init__(self, dialect: Dialect, stash: Stash, page: PageFacts) -> None:
        self._dialect, self._stash, self._page = dialect, stash, page

    def expand(self, text: str) -> str:
        text = _PARAMETER.sub(r"\1", text)
        text = self._replace(text, 0, len(text), spans(text, _BRACES, _OPENER), depth=0)
        return text.replace("}}", GAP) if "}" in text else text

    def _replace(self, text: str, start: int, end: int, templates: Sequence[Span], depth: int) -> str:
        """The stretch from `start` to `end`, with the templates in it rendered."""
        pieces: list[str] = []
        for opening, closing, inner in templates:
            result = GAP if inner is None else self._render(text, opening, closing, inner, depth)
            pieces += (text[start:opening], _protect(result) if depth else result)
            start = closing
        pieces.append(text[start:end])
        return "".join(pieces)

    def _render(self, text: str, start: int, end: int, inner: Sequence[Span], depth: int) -> str:
        head = _NAME.match(text, start + 2, end - 2)
        assert head
        # A colon ends the name of a parser function, as in `formatnum:4200`, and is part of that name here.
        name, rule, matched = self._dialect.find(head[1])
        if isinstance(rule, str):
            return rule or gap_at(text, start, end)
        # What runs over several lines is a box beside the text, and leaves no hole in it.
        if rule is None and text.find("\n|", start, end) >= 0:
            return GAP
        phrase = ""
        if depth < _MAX_DEPTH and (rule or _follows_a_word(text, start)):
            body = self._replace(text, head.end(), end - 2, inner, depth + 1)
            arguments = _arguments(f"|{body}" if name.endswith(":") else body)
            if rule is None:
                phrase = _phrase(arguments)
            elif (result := rule(Call(arguments, name, matched, self._page, self._dialect.conventions))) is not None:
                # `5{{frac|1|2}}` must not become 51/2.
                fuses = result[:1].isdigit() and text[start - 1].isdigit()
                return f" {result}" if fuses else result or gap_at(text, start, end)
        return phrase + self._stash.hole(ANY.sub("", name) or "(computed name)")


def _follows_a_word(text: str, position: int) -> bool:
    """After a space, in mid-line. Footnotes and maintenance notes cling to the word before them instead."""
    return text[position - 1] == " " and (text[position - 2].isalnum() or text[position - 2] in ",:]")


def _phrase(arguments: dict[str, str]) -> str:
    """An unknown template around nothing but a phrase most likely styles or quotes it, on any wiki."""
    text = arguments.get("1", "")
    return text if len(arguments) == 1 and len(text.split(maxsplit=_PHRASE_WORDS)) >= _PHRASE_WORDS else ""


def _protect(text: str) -> str:
    return text.replace("|", PIPE).replace("=", EQUALS)


def _arguments(body: str) -> dict[str, str]:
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
