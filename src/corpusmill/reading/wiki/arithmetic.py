"""The expressions of `#expr`. All arithmetic is decimal, so that no result depends on the machine."""

import operator
import re
from collections import deque
from collections.abc import Callable
from decimal import ROUND_CEILING, ROUND_DOWN, ROUND_FLOOR, Decimal
from typing import Any

from corpusmill.reading.wiki.functions.numbers import rounded

_TOKEN = re.compile(r"[0-9.]+|[a-z]+|[<>!]=|<>|\S")
_LONGEST = 1000
_DEEPEST = 40
_LARGEST_POWER_OF_TEN = 20
_PRINTED_DIGITS = 14
_CONSTANTS = {"e": Decimal(1).exp(), "pi": Decimal("3.14159265358979323846")}


def _whole(value: Decimal) -> Decimal:
    return value.to_integral_value(ROUND_DOWN)


#: Each operator has its precedence.
_UNARY: dict[str, tuple[int, Callable[[Decimal], Any]]] = {
    "+": (10, operator.pos),
    "-": (10, operator.neg),
    "not": (9, operator.not_),
    "abs": (9, abs),
    "trunc": (9, _whole),
    "floor": (9, lambda value: value.to_integral_value(ROUND_FLOOR)),
    "ceil": (9, lambda value: value.to_integral_value(ROUND_CEILING)),
    "sqrt": (9, Decimal.sqrt),
    "exp": (9, Decimal.exp),
    "ln": (9, Decimal.ln),
}
_BINARY: dict[str, tuple[int, Callable[[Decimal, Decimal], Any]]] = {
    "e": (10, lambda left, right: left * 10**right),
    "^": (8, operator.pow),
    "*": (7, operator.mul),
    "/": (7, operator.truediv),
    "div": (7, operator.truediv),
    "mod": (7, lambda left, right: _whole(left) % _whole(right)),
    "fmod": (7, operator.mod),
    "+": (6, operator.add),
    "-": (6, operator.sub),
    "round": (5, lambda left, right: rounded(left, int(max(-99, min(99, right))))),
    "=": (4, operator.eq),
    "!=": (4, operator.ne),
    "<>": (4, operator.ne),
    "<": (4, operator.lt),
    ">": (4, operator.gt),
    "<=": (4, operator.le),
    ">=": (4, operator.ge),
    "and": (3, lambda left, right: bool(left and right)),
    "or": (2, lambda left, right: bool(left or right)),
}


def calculate(expression: str) -> str | None:
    """The result as MediaWiki prints it, or `None` for an error."""
    if len(expression) > _LONGEST:
        return None
    for written, meant in ("&minus;", "-"), ("−", "-"), ("&lt;", "<"), ("&gt;", ">"):
        expression = expression.replace(written, meant)
    tokens = deque(_TOKEN.findall(expression.lower()))
    if not tokens:
        return ""
    try:
        value = _value(tokens, 0, 0)
        if tokens or not value.is_finite() or value.adjusted() > _LARGEST_POWER_OF_TEN:
            return None
        return f"{rounded(value, _PRINTED_DIGITS - 1 - value.adjusted()).normalize():f}"
    except (ArithmeticError, IndexError, ValueError):
        return None


def _value(tokens: deque[str], above: int, depth: int) -> Decimal:
    """Takes an operand, and all operators after it whose precedence is `above` this."""
    value = _operand(tokens, depth + 1)
    while tokens and tokens[0] in _BINARY and _BINARY[tokens[0]][0] > above:
        precedence, apply = _BINARY[tokens.popleft()]
        value = Decimal(apply(value, _value(tokens, precedence, depth + 1)))
    return value


def _operand(tokens: deque[str], depth: int) -> Decimal:
    if depth > _DEEPEST:
        raise ValueError("too deep")
    token = tokens.popleft()
    if token in _UNARY:
        precedence, apply = _UNARY[token]
        return Decimal(apply(_value(tokens, precedence, depth)))
    if token == "(":
        value = _value(tokens, 0, depth)
        if tokens.popleft() != ")":
            raise ValueError("a bracket is not closed")
        return value
    if token in _CONSTANTS:
        return _CONSTANTS[token]
    if token[0] not in "0123456789.":
        raise ValueError("no number")
    return Decimal(token)
