"""Scientific values, formulas, coordinates, pronunciations and author-date citations."""

import re

from corpusmill.reading.wiki.calls import Call
from corpusmill.reading.wiki.functions import numbers

_CHARGE = re.compile(r"[0-9]*[-+−–]")
_INDEX = re.compile(r"(?<=[A-Za-z)\]])[0-9]+")
_RAISED_CHARGE = re.compile(r"\(([0-9]?[-+−])\)|\^([0-9]?[-+−])|(?<=[\w)\]>])([-+−])(?=\s|$)")
_ARROWS = {"<->": "⇌", "<=>": "⇌", "->": "→", "<-": "←", "*": "·", "\\s": "–", "\\d": "=", "\\t": "≡"}
_UNIT_POWER = re.compile(r"(?<=[a-zA-Z])-?[1-4](?![0-9\x06])")
_LANGUAGE_CODE = re.compile(r"[a-z]{2,3}(?:-[A-Za-z0-9-]+)?")
_IPA_LABELS = {"pron": "pronounced ", "local": "locally ", "also": "also ", "ipa": "IPA: ", "": ""}
_ENGLISH_LABELS = {"lang": "English: ", "pron": "pronounced ", "local": "locally ", "also": "also "}
_ENGLISH_LABELS |= {spelt: f"{place}: " for place in ("US", "UK", "CA", "AU", "NZ") for spelt in (place, place.lower())}
_ENGLISH_SOUNDS = {"'": "ˈ", ",": "ˌ", "_": " ", ",_": ", ", ";_": "; ", "g": "ɡ", "@": "ə", "i:": "iː", "u:": "uː"}


def raise_powers(unit: str) -> str:
    """`km2` as km²."""
    return _UNIT_POWER.sub(r"<sup>\g<0></sup>", unit)


def value(call: Call) -> str | None:
    """`{{val|1.23|0.05|e=5|u=m}}`."""
    digits, _, power = call.get("1").partition("e")
    power, error = power or call.get("e"), call.get("2")
    text = call.conventions.number(digits.replace("-", "−"))
    if error:
        uncertainty = error if error.startswith("(") else f" {error} {call.get('3')}" if call.get("3") else f"±{error}"
        text = f"({text}{uncertainty})" if power and not error.startswith("(") else text + uncertainty
    if power:
        text += f"{'×' if text else ''}10<sup>{power}</sup>"
    unit = raise_powers("/".join(filter(None, (call.get("u", "ul"), call.get("up", "upl")))))
    return (text and f"{call.get('p')}{text}{'' if unit in ('', '%', '°') else ' '}{unit}{call.get('s')}") or None


def chemical(call: Call) -> str:
    """`{{chem|SO|4|2-}}`: symbols alternate with indices and charges."""
    return "".join(
        f"<sup>{part}</sup>" if _CHARGE.fullmatch(part) else f"<sub>{part}</sub>" if index and part.isdigit() else part
        for index, part in enumerate(call.unnamed)
    )


def chemical_equation(call: Call) -> str | None:
    """`{{chem2|CO2 + H2O <-> H2CO3}}`."""
    text = call.get("1")
    if "\x04" in text or "\x05" in text:  # The numbers of these marks are no indices.
        return text
    for typed, arrow in _ARROWS.items():
        text = text.replace(typed, arrow)
    text = _INDEX.sub(r"<sub>\g<0></sub>", text)
    return _RAISED_CHARGE.sub(lambda charge: f"<sup>{''.join(charge.groups(''))}</sup>", text) or None


def coordinates(call: Call) -> str | None:
    """Degrees, minutes and seconds with hemispheres, or two signed numbers."""
    if call.get("display") in ("title", "t"):
        return ""
    parts = [part for part in call.unnamed if part and ":" not in part]
    if len(parts) == 2 and all(numbers.parse(part) is not None for part in parts):
        signs = [part[0] in "-−" for part in parts]
        parts = [parts[0].lstrip("-−"), "NS"[signs[0]], parts[1].lstrip("-−"), "EW"[signs[1]]]
    halves, angle = [], list[str]()
    for part in parts:
        if part.isalpha():
            halves.append("".join(number + mark for number, mark in zip(angle, "°′″", strict=False)) + part)
            angle = []
        else:
            angle.append(part)
    return " ".join(halves) if len(halves) == 2 else None


def pronunciation(call: Call) -> str | None:
    """`{{IPA|/a/}}`, `{{IPA|de|ˈʃpeːɐ̯|lang}}` and the older `{{IPA-de|ˈʃpeːɐ̯|lang}}`."""
    parts = [call.matched, *call.unnamed] if call.matched else call.unnamed
    if len(parts) < 2 or not _LANGUAGE_CODE.fullmatch(parts[0]):
        return call.get("1") or None
    sounds = parts[1] if parts[1][:1] in "/[" else f"&#91;{parts[1]}&#93;"
    language, style = call.conventions.language_name(parts[0]), parts[2] if len(parts) > 2 else None
    if call.conventions.language != "en":
        return sounds
    if style == "lang":
        return f"{language}: {sounds}" if language else sounds
    return _IPA_LABELS.get(style, "") + sounds if style is not None else f"{language} pronunciation: {sounds}".strip()


def english_pronunciation(call: Call) -> str | None:
    """`{{IPAc-en|US|æ|l|ˈ|b|iː}}`: labels, then a sound in each argument."""
    labels = "".join(_ENGLISH_LABELS.get(part, "") for part in call.unnamed)
    sounds = "".join(_ENGLISH_SOUNDS.get(part, part) for part in call.unnamed if part not in _ENGLISH_LABELS)
    return f"{labels}/{sounds}/" if sounds else None


def respelling(call: Call) -> str | None:
    return "-".join(filter(None, call.unnamed)).replace("-_-", " ").replace("_", " ").replace("-,", ",") or None


def author_date(call: Call) -> str | None:
    """`{{harvtxt|Smith|Jones|1990|p=4}}`. A name that ends in `nb` has no brackets, one in `txt` or `p` some."""
    *authors, year = [part for part in call.unnamed if part] or [""]
    if not authors:
        return None
    names = (
        f"{authors[0]} et al." if len(authors) > 3 else " & ".join(filter(None, (", ".join(authors[:-1]), authors[-1])))
    )
    pages = f"p. {page}" if (page := call.get("p", "page")) else f"pp. {call.get('pp')}" if call.get("pp") else ""
    place = "".join(f", {part}" for part in (pages, call.get("loc")) if part)
    if call.matched.endswith("txt"):
        return f"{names} ({year}{place})"
    if call.matched == "p":
        return f"{names} ({year}){place}"
    return f"{names} {year}{place}" if call.matched.endswith("nb") else f"({names} {year}{place})"


def items(call: Call) -> str:
    """A list whose items are the arguments."""
    return "".join(f"\n* {item}" for item in call.unnamed if item) + "\n"
