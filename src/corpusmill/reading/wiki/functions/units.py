"""The units that `{{convert}}` knows, from `data/units.yaml`."""

import re
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cache

from corpusmill.reading.wiki.calls import read_data

_MULTIPLE = re.compile(r"e(3|6|9|12|15)(.+)")
_MULTIPLE_NAMES = {"3": "thousand", "6": "million", "9": "billion", "12": "trillion", "15": "quadrillion"}


@dataclass(frozen=True)
class UnitOfMeasure:
    code: str
    quantity: str
    #: In the quantity's base unit.
    size: Decimal
    #: Empty for a unit that is always spelt out.
    symbol: str
    singular: str
    plural: str
    #: The units to convert to when the call names none.
    default: str
    #: Where the scale has its absolute zero.
    zero: Decimal = Decimal(0)
    #: `million` for a code such as `e6acre`.
    multiple: str = ""
    exponent: str = ""


@cache
def _table() -> dict[str, UnitOfMeasure]:
    units: dict[str, UnitOfMeasure] = {}
    for quantity, rows in read_data("units").items():
        for codes, row in rows.items():
            size, symbol, names, default, *zero = (cell.strip() for cell in row.split(";"))
            numerator, _, denominator = size.partition("/")
            singular, _, plural = names.partition(", ")
            unit = UnitOfMeasure(
                code=codes.split(", ")[0],
                quantity=quantity,
                size=Decimal(numerator) / Decimal(denominator or 1),
                symbol=symbol,
                singular=singular.replace("~", ""),
                plural=plural or (singular.replace("~", "s") if "~" in singular else f"{singular}s"),
                default=default,
                zero=Decimal(zero[0] if zero else 0),
            )
            units |= dict.fromkeys(codes.split(", "), unit)
    return units


def find_unit(code: str) -> UnitOfMeasure | None:
    if code not in _table() and (match := _MULTIPLE.fullmatch(code)) and (unit := _table().get(match[2])):
        size = unit.size.scaleb(int(match[1]))
        return replace(unit, size=size, multiple=_MULTIPLE_NAMES[match[1]], exponent=match[1])
    return _table().get(code)


def known_unit(code: str) -> UnitOfMeasure:
    return _table()[code]
