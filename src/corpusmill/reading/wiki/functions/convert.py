"""`{{convert|12|km|mi}}`: a measurement and its conversion, rounded and worded as English Wikipedia does it."""

import re
from dataclasses import dataclass
from decimal import Decimal

from corpusmill.reading.wiki.calls import Call
from corpusmill.reading.wiki.functions import numbers
from corpusmill.reading.wiki.functions.units import UnitOfMeasure, find_unit, known_unit

#: The word of a range, as written between the given values and between the converted ones.
_RANGES = {
    **{word: (f" {word} ", f" {word} ") for word in ("to", "and", "or", "by", "to about")},
    **dict.fromkeys(("-", "–", "&ndash;"), ("–", "–")),
    **dict.fromkeys(("+/-", "±"), (" ± ", " ± ")),
    **dict.fromkeys(("×", "xx", "*"), (" × ", " × ")),
    "x": (" by ", " × "),
    "to(-)": (" to ", "–"),
    "and(-)": (" and ", "–"),
    ",": (", ", ", "),
    ", and": (", and ", ", and "),
    ", or": (", or ", ", or "),
}
_JOINED_RANGE = re.compile(r"([0-9.,]++) ?(-|–|to|and|or|by|x) ?([0-9.,]++)")
#: Units that go together, as in 5 feet 11 inches, with the number of small ones in a large one.
_PAIRS = {("ft", "in"): 12, ("lb", "oz"): 16, ("st", "lb"): 14, ("mi", "ch"): 80, ("mi", "yd"): 1760, ("yd", "ft"): 3}
_PAIR_CODES = {large + small: (large, small) for large, small in _PAIRS}
_SMALL_NUMBERS = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen "
    "eighteen nineteen twenty"
)
_AMERICAN = {"metre": "meter", "litre": "liter", "tonne": "metric ton"}
_JOINS = {"or": " or {}", "sqbr": " [{}]", "comma": ", {}", "semicolon": "; {}", "br": " {}", "/": " or {}"}
#: Absorbs the error of a size such as 5/9, which would put 10 just below a power of ten.
_SLACK = Decimal("1.00000000000001")


@dataclass
class _Measure:
    """What a call gives: one value or a range, in one unit."""

    values: list[Decimal]
    texts: list[str]
    words: list[str]
    unit: UnitOfMeasure
    #: For 5 feet 11 inches, the 5 and the foot. `values` then holds all 71 inches.
    larger: tuple[str, UnitOfMeasure] | None = None


def convert_abbreviated(call: Call) -> str | None:
    call.arguments.setdefault("abbr", "on")
    return convert(call)


def convert(call: Call) -> str | None:
    rest = call.unnamed
    measure = _take_measure(rest)
    if measure is None:
        # The measurement as given is still true, and better than a hole.
        return " ".join([call.conventions.number(rest[0]), *rest[1:2]]) if rest and rest[0] else None
    codes = rest.pop(0) if rest and numbers.parse(rest[0]) is None else ""
    suffix = rest.pop(0) if rest and call.get("adj") == "mid" and numbers.parse(rest[0]) is None else ""
    decimals = next((int(text) for text in rest if re.fullmatch(r"-?[0-9]{1,2}", text)), None)

    display, order = call.get("disp"), call.get("order")
    flipped = "flip" in (display, order)
    only_output = display in ("out", "output only", "number", "output number only")
    first, second = _abbreviations(call, measure.unit)
    given = _given(call, measure, second if flipped else first)
    outputs = []
    for index, code in enumerate(codes.split() or _default_codes(measure)):
        leads = flipped or (order == "out" and not index)
        outputs.append(_converted(call, measure, code, decimals, first if leads else second))
    converted = list(filter(None, outputs))
    if display in ("unit", "unit2") or not converted:
        return None if only_output or converted else given
    if only_output:
        return "; ".join(converted)
    lead, *others = converted if order == "out" else [*converted, given] if flipped else [given, *converted]
    lead += suffix if suffix.startswith("-") or not suffix else f" {suffix}"
    if display == "x" and rest:
        return f"{lead} {rest[0]}{' ' * rest[0][-1:].isalpha()}{'; '.join(others)}{''.join(rest[1:2])}"
    join = _JOINS.get(display, call.conventions.words.get("conversion", " ({})"))
    return lead + join.replace("{}", (" or " if display == "or" else "; ").join(others)) if others else lead


def _take_measure(rest: list[str]) -> _Measure | None:
    """Remove the values and their unit from the front of the arguments, unless they make no sense."""
    tokens = list(joined.groups()) + rest[1:] if rest and (joined := _JOINED_RANGE.fullmatch(rest[0])) else rest[:]
    end = 1
    while end + 1 < len(tokens) and tokens[end] in _RANGES:
        end += 2
    texts = tokens[:end:2]
    values = [value for text in texts if (value := numbers.parse(text)) is not None]
    unit = find_unit(tokens[end]) if end < len(tokens) else None
    if len(values) < len(texts) or unit is None:
        if end > 1:
            rest[:end] = [" ".join(tokens[:end])]
        return None
    measure = _Measure(values, texts, tokens[1:end:2], unit)
    tokens = tokens[end + 1 :]
    if len(tokens) > 1 and (unit.code, tokens[1]) in _PAIRS and (small := numbers.parse(tokens[0])) is not None:
        total = values[0] * _PAIRS[unit.code, tokens[1]] + small
        measure = _Measure([total], tokens[:1], [], known_unit(tokens[1]), (texts[0], unit))
        tokens = tokens[2:] or ["kg" if unit.quantity == "mass" else "km" if unit.code == "mi" else "m"]
    rest[:] = tokens
    return measure


def _default_codes(measure: _Measure) -> list[str]:
    """The units to convert to where a call names none. Millions convert to millions."""
    prefix = f"e{measure.unit.exponent}" if measure.unit.multiple else ""
    return [prefix + code for code in measure.unit.default.split()]


def _abbreviations(call: Call, unit: UnitOfMeasure) -> tuple[bool, bool]:
    """Whether the leading measurement, and those after it, take symbols for names."""
    if call.conventions.language != "en":
        return True, True
    default = (unit.quantity.startswith("temperature"), call.get("disp") != "or")
    choices = {"on": (True, True), "unit": (True, True), "off": (False, False), "none": (False, False)}
    return (choices | {"in": (True, False), "out": (False, True)}).get(call.get("abbr"), default)


def _given(call: Call, measure: _Measure, abbreviated: bool) -> str:
    texts: list[str] = []
    for text, value in zip(measure.texts, measure.values, strict=True):
        if call.get("spell") and value in range(21) and not measure.larger:
            word = _SMALL_NUMBERS.split()[int(value)]
            texts.append(word.capitalize() if call.get("spell")[0].isupper() and not texts else word)
        elif "/" in text:
            texts.append(text.replace("+", " ").replace("//", "/"))
        else:
            digits, exponent, power = numbers.plain(text).replace("-", "−").lower().partition("e")
            texts.append(call.conventions.number(digits) + (f"×10<sup>{power}</sup>" if exponent else ""))
    result = _worded(call, texts, measure.words, measure.unit, abbreviated, side=0)
    if measure.larger:
        larger = _worded(call, [measure.larger[0]], [], measure.larger[1], abbreviated, side=0)
        return f"{larger}{'-' if _is_adjective(call) and not abbreviated else ' '}{result}"
    return result


def _converted(call: Call, measure: _Measure, code: str, decimals: int | None, abbreviated: bool) -> str:
    """The measurement in another unit; empty if that is unknown or measures something else."""
    pair = _PAIR_CODES.get(code)
    source, unit = measure.unit, find_unit(pair[1] if pair else code)
    if unit is None or unit.quantity != source.quantity:
        return ""
    values = [(value - source.zero) * source.size / unit.size + unit.zero for value in measure.values]
    figures, step = numbers.parse(call.get("sigfig")), numbers.parse(call.get("round"))
    if step:
        values, places = [numbers.rounded(value / step, 0) * step for value in values], [int(step < 1)] * len(values)
    elif decimals is None and figures:
        places = [min(int(figures), 20) - 1 - value.adjusted() for value in values]
    else:
        if decimals is None:
            decimals = max(_default_decimals(measure, index, unit, value) for index, value in enumerate(values))
        places = [decimals] * len(values)
    if pair and len(values) == 1:
        return _in_pair(call, values[0], max(places[0], 0), pair, abbreviated)
    texts = [call.conventions.number(numbers.written(*both)) for both in zip(values, places, strict=True)]
    if "number" in call.get("disp"):
        return "–".join(texts)
    return _worded(call, texts, measure.words, unit, abbreviated, side=1)


def _in_pair(call: Call, value: Decimal, decimals: int, pair: tuple[str, str], abbreviated: bool) -> str:
    value = numbers.rounded(value, decimals)
    large = (value / _PAIRS[pair]).to_integral_value("ROUND_DOWN")
    texts = [numbers.written(large, 0), numbers.written(value - large * _PAIRS[pair], decimals)]
    worded = [
        _worded(call, [call.conventions.number(text)], [], known_unit(code), abbreviated, side=1)
        for text, code in zip(texts, pair, strict=True)
    ]
    return " ".join(worded if large else worded[1:])


def _default_decimals(measure: _Measure, index: int, unit: UnitOfMeasure, result: Decimal) -> int:
    """The decimals for about the input's precision, and at least two significant figures (three, in kelvins)."""
    text, value, source = numbers.plain(measure.texts[index]), measure.values[index], measure.unit
    digits, _, power = text.lower().partition("e")
    if "/" in text:
        given = max(1, len(text.rpartition("/")[2]))
    elif "." in digits:
        given = len(digits.partition(".")[2]) - int(power or 0)
    else:
        given = (len(digits.rstrip("0")) - len(digits) if value and not measure.larger else 0) - int(power or 0)
    if source.quantity == "temperature":
        kelvins = abs(value - source.zero) * source.size * _SLACK
        return max(given, 2 - kelvins.adjusted() if kelvins else 2)
    if not value:
        return 0
    ratio = unit.size / source.size
    if unit.code == "ft" and value == value.to_integral_value() and source.size <= 1:
        ratio = 1 / source.size  # Whole metres give whole feet.
    return max(given + (2 * ratio * _SLACK).adjusted(), 1 - (result * _SLACK).adjusted())


def _is_adjective(call: Call) -> bool:
    return call.get("adj", "sing") in ("on", "mid")


def _worded(call: Call, texts: list[str], words: list[str], unit: UnitOfMeasure, abbreviated: bool, side: int) -> str:
    symbolic = abbreviated and bool(unit.symbol)
    joins = [_RANGES[word][symbolic if word == "x" else side] for word in words]
    if symbolic and words and set(words) == {"x"}:
        joins = [f" {unit.symbol}{join}" for join in joins]
    amount = "".join(text + join for text, join in zip(texts, [*joins, ""], strict=True))
    if unit.multiple:
        spelt = not abbreviated or call.get("abbr") == "unit"
        amount += f" {unit.multiple}" if spelt else f"×10<sup>{unit.exponent}</sup>"
    if call.get("abbr") == "values":
        return amount
    if local := call.conventions.unit_names.get(unit.code):
        return amount + local
    if symbolic:
        return amount + ("" if unit.symbol.startswith("/") else " ") + unit.symbol
    adjective = _is_adjective(call)
    name = unit.singular if adjective or amount.lower() in ("1", "one") else unit.plural
    if call.get("sp") == "us":
        for british, american in _AMERICAN.items():
            name = name.replace(british, american)
    return f"{amount} {name}".replace(" ", "-") if adjective else f"{amount} {name}"
