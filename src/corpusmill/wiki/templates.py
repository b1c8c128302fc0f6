"""Expansion of `{{templates}}` by a dialect's rules, from the outside in, so that an infobox costs one look-up."""

import re
from collections.abc import Sequence

from corpusmill.wiki.calls import Call, PageFacts
from corpusmill.wiki.dialect import Dialect
from corpusmill.wiki.marks import ANY, EQUALS, GAP, PIPE, Stash, gap_at
from corpusmill.wiki.nesting import Span, spans

_BRACES = re.compile(r"\{\{(?!\{)|\}\}()")
_PARAMETER = re.compile(r"\{\{\{[^{}|]*+\|?([^{}]*+)\}\}\}")
_NAME = re.compile(r"\s*+(?:(?i:(?:safe)?subst|template):)?([^|:{}]{0,200}+)(:?)")
#: Pipes and equals signs in links, tags and variant markup do not split arguments.
_ENCLOSED = re.compile(r"\[\[[^\[\]]*+\]\]|-\{[^{}]*+\}-|<[a-zA-Z]++ [^<>|]*+>")
#: Deeper templates are left unrendered, which bounds how often text is copied.
_MAX_DEPTH = 12
_MAX_GROWTH = 10_000
_PHRASE_WORDS = 4


class Expander:
    def __init__(self, dialect: Dialect, stash: Stash, page: PageFacts) -> None:
        self._dialect, self._stash, self._page = dialect, stash, page

    def expand(self, text: str) -> str:
        if "{{{" in text:
            text = _PARAMETER.sub(r"\1", text)
        text = self._replace(text, 0, len(text), spans(text, _BRACES), depth=0)
        return text.replace("}}", GAP)

    def _replace(self, text: str, start: int, end: int, templates: Sequence[Span], depth: int) -> str:
        pieces = []
        for template in templates:
            result = self._render(text, template, depth) if template.closed else GAP
            pieces += (text[start : template.start], _protect(result) if depth else result)
            start = template.end
        pieces.append(text[start:end])
        return "".join(pieces)

    def _render(self, text: str, template: Span, depth: int) -> str:
        start, end = template.start + 2, template.end - 2
        head = _NAME.match(text, start, end)
        assert head
        # A colon ends the name of a parser function, as in `formatnum:4200`, and is part of that name here.
        name, rule, matched = self._dialect.find(head[1] + head[2])
        if isinstance(rule, str):
            return rule or gap_at(text, template.start)
        if rule and depth < _MAX_DEPTH:
            body = self._replace(text, head.end(), end, template.children, depth + 1)
            arguments = _arguments(body if head[2] else body.partition("|")[2]) if head[2] or "|" in body else {}
            result = rule(Call(arguments, name, matched, self._page, self._dialect.conventions))
            if result is not None and len(result) < 2 * len(body) + _MAX_GROWTH:
                # `5{{frac|1|2}}` must not become 51/2.
                fuses = result[:1].isdigit() and text[template.start - 1].isdigit()
                return f" {result}" if fuses else result or gap_at(text, template.start)
        # What runs over several lines is a box beside the text, and leaves no hole in it.
        if rule is None and text.find("\n|", start, end) >= 0:
            return GAP
        hole = self._stash.hole(ANY.sub("", name) or "(computed name)")
        if rule is None and depth < _MAX_DEPTH and _follows_a_word(text, template.start) and not head[2]:
            body = self._replace(text, head.end(), end, template.children, depth + 1)
            return _phrase(_arguments(body.partition("|")[2])) + hole
        return hole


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
    """The arguments by name, the unnamed ones as "1", "2" and so on."""
    arguments, position = {}, 0
    for argument in _ENCLOSED.sub(lambda enclosed: _protect(enclosed[0]), body).split("|"):
        name, equals, value = argument.partition("=")
        if not equals:
            position += 1
            name, value = str(position), argument
        arguments[name.strip().lower()] = value.strip().replace(PIPE, "|").replace(EQUALS, "=")
    return arguments
