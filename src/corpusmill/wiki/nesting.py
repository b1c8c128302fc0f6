"""Pairing of openers with closers, in linear time however unbalanced they are."""

import re
from collections.abc import Sequence
from typing import NamedTuple


class Span(NamedTuple):
    start: int
    end: int
    #: The spans directly inside this one.
    children: Sequence["Span"]
    #: An opener that nothing closes spans itself alone.
    closed: bool = True


def spans(text: str, tokens: re.Pattern[str]) -> list[Span]:
    """The outermost spans, in order. `tokens` matches both ends, and holds a group for closers only."""
    found: list[Span] = []
    opened: list[tuple[re.Match[str], int]] = []
    for token in tokens.finditer(text):
        if token.lastindex is None:
            opened.append((token, len(found)))
        elif opened:
            opener, first_child = opened.pop()
            found[first_child:] = [Span(opener.start(), token.end(), found[first_child:])]
    if opened:
        found += [Span(*opener.span(), (), closed=False) for opener, _ in opened]
        found.sort()
    return found
