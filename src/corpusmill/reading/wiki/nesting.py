"""Pairing of openers with closers, in linear time however unbalanced they are."""

import re

#: Start, end, and the spans directly inside. An opener that nothing closes spans itself alone, and has `None` inside.
Span = tuple[int, int, "list[Span] | None"]


def spans(text: str, tokens: re.Pattern[str], openers: re.Pattern[str] | None = None) -> list[Span]:
    """The outermost spans, in order.

    `tokens` matches an opener without any group, a closer with the group `close`, and may match a whole span that has
    none inside with the group `whole`. `openers` is the same without closers, for a faster search between spans.
    """
    found: list[Span] = []
    opened: list[tuple[re.Match[str], int]] = []
    position = 0
    while token := (tokens if opened else openers or tokens).search(text, position):
        kind, position = token.lastgroup, token.end()
        if kind == "whole":
            found.append((token.start(), position, []))
        elif kind is None:
            opened.append((token, len(found)))
        elif opened:
            opener, first_child = opened.pop()
            found[first_child:] = [(opener.start(), position, found[first_child:])]
    if opened:
        found += [(opener.start(), opener.end(), None) for opener, _ in opened]
        found.sort(key=lambda span: span[0])
    return found
