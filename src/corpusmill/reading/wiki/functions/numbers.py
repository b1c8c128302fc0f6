"""Numbers in template arguments. All arithmetic is decimal, so that no result depends on the machine."""

import re
from decimal import ROUND_HALF_UP, Decimal

_NUMBER = re.compile(r"[-+]?(?:[0-9]{1,24}(?:\.[0-9]{0,24})?|\.[0-9]{1,24})(?:[eE][-+]?[0-9]{1,2})?")
_FRACTION = re.compile(r"(?:(-?)([0-9]{1,9})[-+])?([0-9]{1,9})//?([1-9][0-9]{0,8})")


def plain(text: str) -> str:
    return text.replace(",", "").replace("−", "-").replace("&minus;", "-")


def parse(text: str) -> Decimal | None:
    """Reads `1,234.5`, `−3`, `4.5e6`, `3/4` and `1+3/4`."""
    text = plain(text)
    if _NUMBER.fullmatch(text):
        return Decimal(text)
    if fraction := _FRACTION.fullmatch(text):
        sign, whole, numerator, denominator = fraction.groups()
        return (int(whole or 0) + Decimal(numerator) / int(denominator)) * (-1 if sign else 1)
    return None


def rounded(value: Decimal, decimals: int) -> Decimal:
    """The number, with halves rounded away from zero. Negative `decimals` round to tens, hundreds and so on."""
    decimals = max(-40, min(20, decimals))
    return value.scaleb(decimals).to_integral_value(ROUND_HALF_UP).scaleb(-decimals) + 0


def written(value: Decimal, decimals: int) -> str:
    return f"{rounded(value, decimals):.{max(0, min(20, decimals))}f}".replace("-", "−")
