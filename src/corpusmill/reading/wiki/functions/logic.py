"""Conditions and arithmetic."""

from decimal import Decimal

from corpusmill.reading.wiki.arithmetic import calculate
from corpusmill.reading.wiki.calls import Call
from corpusmill.reading.wiki.functions import numbers
from corpusmill.reading.wiki.marks import HOLE


def if_set(call: Call) -> str | None:
    return None if HOLE in call.get("1") else call.get("2" if call.get("1") else "3")


def if_equal(call: Call) -> str | None:
    left, right = call.get("1"), call.get("2")
    return None if HOLE in left + right else call.get("3" if left == right else "4")


def switch(call: Call) -> str | None:
    """The result of `#switch`. Cases that share one, as in `a|b=x`, stay unrendered: arguments lose their order."""
    key, unnamed = call.get("1"), call.unnamed
    if HOLE in key or key in unnamed[1:] or key.isdecimal():
        return None
    return call.arguments.get(key.lower(), call.get("#default") or "".join(unnamed[1:][-1:]))


def expression(call: Call) -> str | None:
    return calculate(call.get("1")) or None


def percentage(call: Call) -> str | None:
    """`{{percentage|part|whole|decimals}}`."""
    part, whole = numbers.parse(call.get("1")), numbers.parse(call.get("2") or "100")
    return None if part is None or not whole else _shown(call, 100 * part / whole, call.get("3")) + "%"


def round_number(call: Call) -> str | None:
    """`{{round|number|decimals}}`."""
    value = numbers.parse(call.get("1"))
    return None if value is None else _shown(call, value, call.get("2"))


def _shown(call: Call, value: Decimal, decimals: str) -> str:
    return call.conventions.number(numbers.written(value, int(numbers.parse(decimals) or 0)))
