"""What a template's rule gets to see."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import date, datetime
from decimal import Decimal
from functools import cached_property
from itertools import count, takewhile
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import yaml

if TYPE_CHECKING:
    from babel import Locale

DATA = Path(__file__).with_name("data")
_ROMAN = {1000: "M", 900: "CM", 500: "D", 400: "CD", 100: "C", 90: "XC", 50: "L", 40: "XL", 10: "X", 9: "IX"}
_ROMAN |= {5: "V", 4: "IV", 1: "I"}
_PLURAL_FORMS = ("zero", "one", "two", "few", "many", "other")
_NUMBER = re.compile(r"(?<![0-9\x04\x05])([0-9]+)(?:\.([0-9]+))?")


def read_yaml(path: Path) -> Any:
    # The base loader keeps `no`, `1` and `1911` as the strings that they are here.
    return yaml.load(path.read_bytes(), getattr(yaml, "CBaseLoader", yaml.BaseLoader))


def read_data(name: str) -> Any:
    return read_yaml(DATA / f"{name}.yaml")


@dataclass
class Conventions:
    """How a language writes numbers and names things. CLDR supplies what its rule file leaves out."""

    language: str
    #: `thousands`, `decimal`, and the words that functions need.
    words: Mapping[str, str]
    language_names: Mapping[str, str]
    unit_names: Mapping[str, str]

    @cached_property
    def _own_locale(self) -> "Locale | None":
        from babel import Locale, UnknownLocaleError

        try:
            return Locale.parse(self.language.partition("-")[0])
        except (ValueError, UnknownLocaleError):
            return None

    @cached_property
    def _locale(self) -> "Locale":
        from babel import Locale

        return self._own_locale or Locale("en")

    @cached_property
    def _separators(self) -> tuple[str, str]:
        if "thousands" in self.words and "decimal" in self.words:
            return self.words["thousands"], self.words["decimal"]
        symbols = self._locale.number_symbols["latn"]
        return self.words.get("thousands", symbols["group"]), self.words.get("decimal", symbols["decimal"])

    def number(self, text: str) -> str:
        """Write the numbers in `text` with the local separators: `4200.5` becomes `4,200.5` or `4.200,5`."""
        thousands, decimal = self._separators

        def localize(match: re.Match[str]) -> str:
            digits = match[1]
            if len(digits) > 3 and not text.endswith(",", 0, match.start()):
                digits = thousands.join(digits[max(end - 3, 0) : end] for end in range(len(digits), 0, -3)[::-1])
            return digits + (decimal + match[2] if match[2] else "")

        return _NUMBER.sub(localize, text)

    def plain_number(self, text: str) -> str:
        """The inverse of `number`."""
        thousands, decimal = self._separators
        return text.replace(thousands, "").replace(decimal, ".")

    def plural_form(self, number: Decimal) -> int:
        """Its place among the language's forms, which wikis list in CLDR's order."""
        rule = self._locale.plural_form
        return [form for form in _PLURAL_FORMS if form in rule.tags or form == "other"].index(rule(number))

    def name_in_date(self, moment: datetime, code: str) -> str | None:
        """The name of the month or the day, by CLDR's code for it. `None` where CLDR lacks the language."""
        from babel.dates import format_date

        return format_date(moment, code, self._own_locale) if self._own_locale else None

    def month(self, text: str) -> str:
        is_number = len(text) <= 2 and text.isdecimal() and 1 <= int(text) <= 12
        return str(self._locale.months["format"]["wide"][int(text)]) if is_number else text

    def date(self, text: str) -> str:
        """An ISO date written out; other text stays."""
        from babel.dates import format_date

        try:
            return format_date(date.fromisoformat(text), "long", self._locale)
        except ValueError:
            return text

    def roman(self, text: str) -> str:
        if not (text.isdecimal() and len(text) <= 4):
            return text
        rest, numeral = int(text), ""
        for value, letters in _ROMAN.items():
            times, rest = divmod(rest, value)
            numeral += letters * times
        return numeral

    def language_name(self, code: str) -> str:
        """The language's name in this one; empty if unknown."""
        for key in (code.lower(), code.lower().partition("-")[0]):
            if name := self.language_names.get(key) or self._locale.languages.get(key):
                return str(name)
        return ""

    def country_name(self, code: str) -> str:
        """The name for an ISO 3166 code of two or three letters; other text is taken to be a name already."""
        from babel.core import get_global

        if not (code.isupper() and len(code) <= 3):
            return code
        return str(self._locale.territories.get(get_global("territory_aliases").get(code, [code])[0], ""))


class PageFacts(NamedTuple):
    title: str = ""
    #: Of the revision, in ISO form.
    timestamp: str = ""


@dataclass(slots=True)
class Call:
    #: By lower-cased name; the unnamed ones are "1", "2" and so on.
    arguments: dict[str, str]
    template: str
    #: The part of the template's name that a wildcard matched.
    matched: str
    page: PageFacts
    conventions: Conventions

    def get(self, *names: str) -> str:
        """The first of these arguments that is not empty."""
        for name in names:
            if value := self.arguments.get(name):
                return value
        return ""

    @property
    def unnamed(self) -> list[str]:
        return [self.arguments[key] for key in takewhile(self.arguments.__contains__, map(str, count(1)))]


#: Returns wikitext without templates, or `None` when it cannot render the call.
Rule = Callable[[Call], str | None]
