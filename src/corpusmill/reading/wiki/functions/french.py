"""French Wikipedia's dates, quantities and centuries, which take their arguments in many forms."""

import re

from corpusmill.reading.wiki.calls import Call
from corpusmill.reading.wiki.functions.notation import raise_powers

_ISO_DATE = re.compile(r"([0-9]{4})-([0-9]{1,2})(?:-([0-9]{1,2}))?")
_SLASHED_DATE = re.compile(r"([0-9]{1,2})[/-]([0-9]{1,2})[/-]([0-9]{3,4})")
_BEFORE_CHRIST = re.compile(r"(?:^|(?<= ))[-−]([0-9]+)$")
_AMOUNT = re.compile(r"(?<![\w#\x04\x05])[0-9]++(?: [0-9]{3}(?![0-9]))*+(?:[.,][0-9]++)?")
_POWER = re.compile(r"[-−]?[0-9]")
_NUMERAL = re.compile(r"-?(?:[IVXL]+|[0-9]{1,2})")
_ORDINAL_ENDINGS = {"e", "er", "re", "ème"}


def date(call: Call) -> str | None:
    """`{{date|1|7|1789}}`, `{{date|1 juillet 1789}}` or `{{date|1789-07-01}}`, each with an optional qualifier."""
    parts = call.unnamed[:3]
    first = call.get("1")
    if iso := _ISO_DATE.fullmatch(first):
        parts = list(iso.groups(""))[::-1]
    elif slashed := _SLASHED_DATE.fullmatch(first):
        parts = list(slashed.groups())
    elif re.search(r"\s.*[0-9]{3}", first[:100]):
        parts = [first]
    if len(parts) > 1:
        parts[1] = call.conventions.month(parts[1])
    # A qualifier such as "en football" only chooses the target of a link.
    text = " ".join(part for part in parts if part and not part.startswith(("en ", "au ", "dans ", "à ")))
    text = re.sub(r"^1 (?=[^\W\d])", "1er ", text.removeprefix("0"))
    return _BEFORE_CHRIST.sub(r"\1 av. J.-C.", text) or None


def quantity(call: Call) -> str | None:
    """`{{unité|1234.5|km|2}}`, `{{unité|10|à=20|m}}` or `{{unité|1 234,5 km2}}`."""

    def amounts(text: str) -> str:
        return _AMOUNT.sub(lambda amount: call.conventions.number(amount[0].replace(" ", "").replace(",", ".")), text)

    parts = call.unnamed
    if not parts:
        return None
    text = raise_powers(amounts(parts[0]))
    for word in ("–", "à", "et", "ou", "×", "±"):
        if other := call.get(word):
            text += f"–{amounts(other)}" if word == "–" else f" {word} {amounts(other)}"
    if power := call.get("e"):
        text += f"{' × ' if text else ''}10<sup>{power}</sup>"
    for part in filter(None, parts[1:]):
        text += (
            f"<sup>{part}</sup>" if _POWER.fullmatch(part) else f"{'' if part in '°′″' else ' '}{raise_powers(part)}"
        )
    return text or None


def century(call: Call) -> str | None:
    """`{{s|XIX}}`, `{{-s2|V|IV}}`, `{{sp|XII|e|au|XV|e}}` and their kin; the name tells the era and the wording."""
    name = call.matched.lower()
    words, numerals, plural, before_christ = [], 0, "2" in name, name.startswith("-")
    for part in call.unnamed:
        if _NUMERAL.fullmatch(part):
            before_christ |= part.startswith("-")
            numeral = call.conventions.roman(part.removeprefix("-"))
            words += ["et"] * (numerals > 0 and "2" in name) + [f"{numeral}{'er' if numeral == 'I' else 'e'}"]
            numerals += 1
        elif part == "s":
            plural = True
        elif part and "p" in name and numerals == 1 and part not in _ORDINAL_ENDINGS:
            words.append(part)
    if not numerals:
        return None
    if "mini" not in name:
        words += [("millénaire" if "m" in name else "siècle") + "s" * plural] + ["av. J.-C."] * before_christ
    return " ".join(words + ["apr. J.-C."] * ("ap" in name)).replace(" - ", "-")
