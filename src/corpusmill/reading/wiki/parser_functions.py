"""MediaWiki's own functions and variables, such as `{{#if:…}}` and `{{PAGENAME}}`.

Where a result cannot be known from the dump, it is `UNKNOWN`. So is every choice that hangs on one.
"""

import re
from collections.abc import Callable
from decimal import Decimal
from typing import NamedTuple
from urllib.parse import quote_plus

from corpusmill.reading.wiki.arithmetic import calculate
from corpusmill.reading.wiki.calls import Conventions, PageFacts
from corpusmill.reading.wiki.marks import ANY, UNKNOWN
from corpusmill.reading.wiki.syntax import Argument, Nodes
from corpusmill.reading.wiki.times import format_time

_ERROR = '<strong class="error"></strong>'
_IS_ERROR = re.compile(r'<(?:strong|span|p|div)\s[^<>]*class="[^"<>]*\berror\b')
_NUMBER = re.compile(r"[-+]?(?:[0-9]{1,18}+(?:\.[0-9]{0,9})?|\.[0-9]{1,9})")
_TEXT_TAGS = ("math", "chem", "ce", "poem", "nowiki")
_LONGEST_PADDING = 500
_NAMESPACES = {"4": "Project", "6": "File", "image": "File", "10": "Template", "14": "Category", "0": "", "": ""}


class Use(NamedTuple):
    """One use of a function. Its parts are expanded only when asked for."""

    #: What follows the colon.
    first: str
    parts: list[Argument]
    expand: Callable[[Nodes], str]
    page: PageFacts
    conventions: Conventions

    def part(self, number: int) -> str:
        """The argument with this number, counted from 1."""
        return self.expand(self.parts[number - 1].whole).strip() if number <= len(self.parts) else ""

    def integer(self, number: int) -> int:
        return int(_number(self.part(number)) or 0)


def _number(text: str) -> Decimal | None:
    return Decimal(text) if _NUMBER.fullmatch(text) else None


def _comparable(text: str) -> Decimal | str:
    """The value as a number if it is one, since `01` equals `1`."""
    return text if (number := _number(text)) is None else number


def _if(use: Use) -> str:
    if use.first.replace(UNKNOWN, "").strip():
        return use.part(1)
    return UNKNOWN if use.first else use.part(2)


def _if_equal(use: Use) -> str:
    other = use.part(1)
    if UNKNOWN in use.first + other:
        return UNKNOWN
    return use.part(2 if _comparable(use.first) == _comparable(other) else 3)


def _if_error(use: Use) -> str:
    if _IS_ERROR.search(use.first):
        return use.part(1)
    return use.part(2) if len(use.parts) > 1 and UNKNOWN not in use.first else use.first


def _if_expression(use: Use) -> str:
    if (value := calculate(use.first)) is None:
        return _failure(use.first)
    return use.part(2 if value in ("", "0") else 1)


def _expression(use: Use) -> str:
    return _failure(use.first) if (value := calculate(use.first)) is None else value


def _failure(given: str) -> str:
    return UNKNOWN if UNKNOWN in given else _ERROR


def _switch(use: Use) -> str:
    if UNKNOWN in use.first:
        return UNKNOWN
    wanted, is_found, is_default = _comparable(use.first), False, False
    default: Nodes = []
    for name, value in use.parts:
        case = use.expand(value if name is None else name).strip()
        is_found = is_found or case == wanted or (isinstance(wanted, Decimal) and _number(case) == wanted)
        is_default = is_default or case == "#default"
        if name is None:  # It shares the next result.
            continue
        if is_found:
            return use.expand(value).strip()
        if is_default:
            default, is_default = value, False
    if use.parts and use.parts[-1].name is None:
        return case
    return use.expand(default).strip()


def _time(use: Use) -> str:
    moment = use.part(1)
    text = format_time(use.first, moment, use.page.timestamp, use.conventions)
    return _failure(moment) if text is None else text


def _title_parts(use: Use) -> str:
    count, first = use.integer(1), use.integer(2)
    pieces = use.first.split("/")[first - 1 if first > 0 else first :]
    return "/".join(pieces[: count or None])


def _tag(use: Use) -> str:
    return f"<{use.first}>{use.part(1)}</{use.first}>" if use.first.lower() in _TEXT_TAGS else ""


def _padding(use: Use) -> str:
    filler = ANY.sub("", use.part(2)) if len(use.parts) > 1 else "0"
    missing = max(0, min(use.integer(1), _LONGEST_PADDING) - len(use.first))
    return (filler[:missing] * missing)[:missing]


def _format_number(use: Use) -> str:
    mode = use.part(1).upper()
    if mode == "R":
        return use.conventions.plain_number(use.first)
    return use.first if mode == "NOSEP" else use.conventions.number(use.first)


def _plural(use: Use) -> str:
    if (number := _number(use.conventions.plain_number(use.first))) is None:
        return UNKNOWN
    forms = [part.value for part in use.parts if part.name is None]
    exact = [part.value for part in use.parts if part.name and _number(use.expand(part.name).strip()) == number]
    chosen = exact or forms[use.conventions.plural_form(number) :] or forms[-1:] or [[]]
    return use.expand(chosen[0]).strip()


def _address(use: Use) -> str:
    return f"//wiki/{quote_plus(use.first)}?{use.part(1)}"


def _nothing(use: Use) -> str:
    return ""


#: By name in lower case.
PARSER_FUNCTIONS: dict[str, Callable[[Use], str]] = {
    "#if": _if,
    "#ifeq": _if_equal,
    "#iferror": _if_error,
    "#ifexpr": _if_expression,
    # The titles of articles are not collected. It mostly chooses between a link and the same words.
    "#ifexist": lambda use: use.part(1 if use.first else 2),
    "#expr": _expression,
    "#switch": _switch,
    "#time": _time,
    "#timel": _time,
    "#titleparts": _title_parts,
    "#tag": _tag,
    "#language": lambda use: use.conventions.language_name(use.first) or UNKNOWN,
    "#formatdate": lambda use: use.conventions.date(use.first),
    "#dateformat": lambda use: use.conventions.date(use.first),
    "#coordinates": _nothing,
    "lc": lambda use: use.first.lower(),
    "uc": lambda use: use.first.upper(),
    "lcfirst": lambda use: use.first[:1].lower() + use.first[1:],
    "ucfirst": lambda use: use.first[:1].upper() + use.first[1:],
    "padleft": lambda use: _padding(use) + use.first,
    "padright": lambda use: use.first + _padding(use),
    "formatnum": _format_number,
    "plural": _plural,
    "urlencode": lambda use: quote_plus(use.first),
    "anchorencode": lambda use: quote_plus(use.first),
    "fullurl": _address,
    "fullurle": _address,
    "localurl": _address,
    "canonicalurl": _address,
    "ns": lambda use: _NAMESPACES.get(use.first.lower(), use.first),
    "pagename": lambda use: use.first,
    "defaultsort": _nothing,
    "displaytitle": _nothing,
    "shortdesc": _nothing,
}

_TITLES = {f"{kind}PAGENAME{encoded}" for kind in ("", "FULL", "BASE", "ROOT", "SUB") for encoded in ("", "E")}
_FIXED = {"!": "|", "=": "=", "NAMESPACE": "", "NAMESPACEE": "", "ARTICLESPACE": "", "NAMESPACENUMBER": "0"}
_TIME_CODES = {"YEAR": "Y", "MONTH": "m", "MONTH1": "n", "MONTHNAME": "F", "MONTHNAMEGEN": "xg", "DAY": "j"}
_TIME_CODES |= {"DAY2": "d", "DAYNAME": "l", "TIMESTAMP": "YmdHis"}
_TIMES = {clock + name: code for clock in ("CURRENT", "LOCAL", "REVISION") for name, code in _TIME_CODES.items()}
OF_THE_PAGE = frozenset({*_TITLES, *_TIMES})
VARIABLES = OF_THE_PAGE.union(_FIXED)


def variable(name: str, page: PageFacts, conventions: Conventions) -> str:
    """A magic word's value. Today is the day of the page's revision, so that a dump always gives the same text."""
    if name in _TIMES:
        return format_time(_TIMES[name], "", page.timestamp, conventions) or UNKNOWN
    return _FIXED.get(name, page.title)
