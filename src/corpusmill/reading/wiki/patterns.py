"""The patterns of rule files, such as `{1}<< ({2:number})>>`. See docs/reference/wikipedia.md."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from corpusmill.reading.wiki.calls import Call, Conventions, Rule
from corpusmill.reading.wiki.marks import BREAK

_OPTIONAL = re.compile(r"<<(.*?)>>(?!>)", re.DOTALL)
_FIELD = re.compile(r"\{([^{}]*)\}")
_REGNAL_NUMBER = re.compile(r" (?:[IVX]+|Ier|Ire)\b")


def _ordinal(_: Conventions, text: str) -> str:
    return text + ("th" if text[-2:-1] == "1" else {"1": "st", "2": "nd", "3": "rd"}.get(text[-1:], "th"))


def _regnal(_: Conventions, text: str) -> str:
    number = _REGNAL_NUMBER.search(text)
    return text[: number.end()] if number else text.partition(" (")[0]


FILTERS: dict[str, Callable[[Conventions, str], str]] = {
    "number": Conventions.number,
    "month": Conventions.month,
    "language": Conventions.language_name,
    "country": Conventions.country_name,
    "date": Conventions.date,
    "roman": Conventions.roman,
    "ordinal": _ordinal,
    "regnal": _regnal,
    "unqualified": lambda _, text: text.partition(" (")[0],
    "items": lambda _, text: text if text.startswith(("*", "#", ";", ":")) else "",
    "upper": lambda _, text: text.upper(),
    "lower": lambda _, text: text.lower(),
    "capital": lambda _, text: text[:1].upper() + text[1:],
    "unpadded": lambda _, text: text.lstrip("0"),
    "verse": lambda _, text: text.replace("\n", BREAK),
    "hidden": lambda _, text: "",
}


@dataclass(frozen=True)
class _Field:
    names: tuple[str, ...]
    filters: tuple[str, ...]

    def fill(self, call: Call) -> str | None:
        value = next(filter(None, (_argument(call, name) for name in self.names)), "")
        for name in self.filters:
            if name == "hidden":
                return "" if value else None
            value = value and FILTERS[name](call.conventions, value)
        return value or None


def _argument(call: Call, name: str) -> str:
    if name in call.arguments:
        return call.arguments[name]
    if name.startswith("*"):
        return name[1:].join(filter(None, call.unnamed))
    if name == "last":
        return next(filter(None, reversed(call.unnamed)), "")
    if "=" in name:
        key, _, wanted = name.partition("=")
        return wanted if _argument(call, key).lower() == wanted else ""
    return {"0": call.matched, "template": call.template, "pagename": call.page.title}.get(name, "")


def _parse(text: str) -> list[str | _Field]:
    pieces: list[str | _Field] = []
    for index, piece in enumerate(_FIELD.split(text)):
        if index % 2:
            names, *filters = piece.split(":")
            if unknown := set(filters) - FILTERS.keys():
                raise ValueError(f"there is no filter `{min(unknown)}`. Choose from: {', '.join(FILTERS)}")
            pieces.append(_Field(tuple(names.lower().split("|")), tuple(filters)))
        elif "{" in piece or "}" in piece:
            raise ValueError("a brace has no partner. Write a field as `{1}`, and a plain brace as `&#123;`")
        elif piece:
            pieces.append(piece)
    return pieces


def _fill(pieces: Sequence[str | _Field], call: Call) -> str | None:
    filled = []
    for piece in pieces:
        value = piece if isinstance(piece, str) else piece.fill(call)
        if value is None:
            return None
        filled.append(value)
    return "".join(filled)


def compile_patterns(patterns: Sequence[str]) -> Rule:
    """A rule that uses the first pattern whose fields all have values. Raises `ValueError` for a malformed one."""
    # Splitting puts the optional stretches at the odd positions.
    parsed = [[_parse(stretch) for stretch in _OPTIONAL.split(pattern)] for pattern in patterns]

    def rule(call: Call) -> str | None:
        for stretches in parsed:
            filled = [_fill(stretch, call) for stretch in stretches]
            if None not in filled[::2]:
                return "".join(filter(None, filled))
        return None

    return rule
