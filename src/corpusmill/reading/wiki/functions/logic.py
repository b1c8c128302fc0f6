"""Conditions and arithmetic."""

import ast
import operator
import re
from collections.abc import Callable
from decimal import Decimal

from corpusmill.reading.wiki.calls import Call
from corpusmill.reading.wiki.functions import numbers
from corpusmill.reading.wiki.marks import HOLE

_ARITHMETIC = re.compile(r"([0-9.eE+\-*/^() ]{1,200}?)(?:round *(-?[0-9]{1,2}))?")
_OPERATORS: dict[type, Callable[[Decimal, Decimal], Decimal]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: operator.pow,
}


def if_set(call: Call) -> str | None:
    return None if HOLE in call.get("1") else call.get("2" if call.get("1") else "3")


def if_equal(call: Call) -> str | None:
    left, right = call.get("1"), call.get("2")
    return None if HOLE in left + right else call.get("3" if left == right else "4")


def switch(call: Call) -> str | None:
    """Cases that share a result, as in `a|b=x`, are left unrendered: the arguments do not keep their order."""
    key, unnamed = call.get("1"), call.unnamed
    if HOLE in key or key in unnamed[1:] or key.isdecimal():
        return None
    return call.arguments.get(key.lower(), call.get("#default") or "".join(unnamed[1:][-1:]))


def expression(call: Call) -> str | None:
    """`+ - * / ^`, brackets and a final `round`."""
    match = _ARITHMETIC.fullmatch(call.get("1").replace("−", "-"))
    if not match:
        return None
    source = match[1].strip().replace("^", "**")
    try:
        value = _evaluate(ast.parse(source, mode="eval").body)
        if abs(value.adjusted()) > 20:
            return None
        # MediaWiki prints 14 significant digits.
        decimals = int(match[2]) if match[2] else 13 - value.adjusted()
        return f"{numbers.rounded(value, decimals).normalize():f}"
    except (SyntaxError, ValueError, ArithmeticError):
        return None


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


def _evaluate(node: ast.expr) -> Decimal:
    match node:
        case ast.Constant(value=int() | float() as value):
            return Decimal(str(value))
        case ast.UnaryOp(op=ast.USub() | ast.UAdd() as sign, operand=operand):
            return -_evaluate(operand) if isinstance(sign, ast.USub) else _evaluate(operand)
        case ast.BinOp(left=left, op=operation, right=right) if type(operation) in _OPERATORS:
            return _OPERATORS[type(operation)](_evaluate(left), _evaluate(right))
    raise ValueError("not arithmetic")
