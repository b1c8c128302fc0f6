"""Wikitext as a tree of text, template calls and parameters, with braces paired as MediaWiki pairs them."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

_TOKEN = re.compile(r"\{\{++|\}\}++|\[\[|\]\]|[|=]")


class Argument(NamedTuple):
    """What stands between two pipes."""

    #: What precedes its first `=`, if it has one.
    name: "Nodes | None"
    value: "Nodes"

    @property
    def whole(self) -> "Nodes":
        return self.value if self.name is None else [*self.name, "=", *self.value]


class Braces(NamedTuple):
    #: Three braces, not two.
    is_parameter: bool
    head: "Nodes"
    parts: list[Argument]


Nodes = list[str | Braces]


@dataclass(slots=True)
class _Open:
    """Braces that have yet to close."""

    count: int
    parts: list[Argument] = field(default_factory=lambda: [Argument(None, [])])
    #: Pipes and equals signs in a link split nothing.
    open_links: int = 0

    def add(self, node: str | Braces) -> None:
        if node:
            self.parts[-1].value.append(node)

    def take(self, token: str) -> None:
        last = self.parts[-1]
        if token == "|" and self.count and not self.open_links:
            self.parts.append(Argument(None, []))
        elif token == "=" and len(self.parts) > 1 and last.name is None and not self.open_links:
            self.parts[-1] = Argument(last.value, [])
        else:
            self.open_links = max(0, self.open_links + {"[[": 1, "]]": -1}.get(token, 0))
            self.add(token)

    def as_text(self) -> Nodes:
        nodes: Nodes = ["{" * self.count, *self.parts[0].value]
        for part in self.parts[1:]:
            nodes += ("|", *part.whole)
        return nodes


def parse(text: str) -> Nodes:
    stack, position = [_Open(0)], 0
    for token in _TOKEN.finditer(text):
        stack[-1].add(text[position : token.start()])
        position = token.end()
        if token[0][0] == "{":
            stack.append(_Open(len(token[0])))
        elif token[0][0] == "}":
            _close(stack, len(token[0]))
        else:
            stack[-1].take(token[0])
    stack[-1].add(text[position:])
    return [node for unclosed in stack for node in unclosed.as_text() if node]


def _close(stack: list[_Open], count: int) -> None:
    """A run of closing braces pairs with the openers from the inside out, three at a time where both have as many."""
    while count >= 2 and len(stack) > 1:
        inner = stack.pop()
        paired = min(count, inner.count, 3)
        count, left = count - paired, inner.count - paired
        if left >= 2:
            stack.append(_Open(left))
        else:
            stack[-1].add("{" * left)
        stack[-1].add(Braces(paired == 3, inner.parts[0].value, inner.parts[1:]))
    stack[-1].add("}" * count)
