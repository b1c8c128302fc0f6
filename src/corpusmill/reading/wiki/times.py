"""`#time`: a moment in PHP's format codes, with the names of the wiki's language."""

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from corpusmill.reading.wiki.calls import Conventions

_CODE = re.compile(r'"([^"]*)"|\\(.)|(x[ijkmot].|x[a-zA-Z]|[a-zA-Z])', re.DOTALL)
_NUMBERS: dict[str, Callable[[datetime], object]] = {
    "Y": lambda at: f"{at.year:04}",
    "y": lambda at: f"{at.year % 100:02}",
    "n": lambda at: at.month,
    "m": lambda at: f"{at.month:02}",
    "j": lambda at: at.day,
    "d": lambda at: f"{at.day:02}",
    "z": lambda at: at.timetuple().tm_yday - 1,
    "W": lambda at: f"{at.isocalendar().week:02}",
    "N": lambda at: at.isoweekday(),
    "w": lambda at: at.isoweekday() % 7,
    "G": lambda at: at.hour,
    "H": lambda at: f"{at.hour:02}",
    "i": lambda at: f"{at.minute:02}",
    "s": lambda at: f"{at.second:02}",
    "U": lambda at: (at - datetime(1970, 1, 1)) // timedelta(seconds=1),
    "xn": lambda at: "",
    "xN": lambda at: "",
}
#: CLDR's codes for the same names.
_NAMES = {"F": "LLLL", "xg": "MMMM", "M": "LLL", "l": "EEEE", "D": "EEE"}
#: Codes that are not supported. Any other letter stands for itself.
_OTHER_CODES = "aAceghILoOPrtTZ"
_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_MONTH_NAME = re.compile(rf"\b({'|'.join(_MONTHS)})[a-z]*\.?")
_LAYOUTS = ("%Y-%m-%d", "%Y-%m", "%d.%m.%Y", "%d-%m-%Y", "%d <%m> %Y", "<%m> %d %Y", "<%m> %Y", "%Y-<%m>-%d")
_DAYS_LATER = re.compile(r"\s*([-+]) ?([0-9]{1,6}) ?days?$")
_LONGEST = 200


def format_time(codes: str, written: str, now: str, conventions: Conventions) -> str | None:
    """A moment in the codes of `#time`, or `None` where it or a code is not understood."""
    if len(codes + written) > _LONGEST or (moment := _moment(written.lower(), now)) is None:
        return None
    pieces: list[str] = []
    position = 0
    for code in _CODE.finditer(codes):
        piece = _field(code[3], moment, conventions) if code[3] else code[1] or code[2] or ""
        if piece is None:
            return None
        pieces += (codes[position : code.start()], piece)
        position = code.end()
    return "".join(pieces) + codes[position:]


def _field(code: str, moment: datetime, conventions: Conventions) -> str | None:
    if code in _NUMBERS:
        return str(_NUMBERS[code](moment))
    if code in _NAMES:
        return conventions.name_in_date(moment, _NAMES[code])
    return None if len(code) > 1 or code in _OTHER_CODES else code


def _moment(written: str, now: str) -> datetime | None:
    later = _DAYS_LATER.search(written)
    written = written[: later.start()] if later else written
    if written in ("", "now", "today"):
        written = now
    elif len(written) == 4 and written.isdecimal():
        written += now[4:10]
    with suppress(OverflowError):
        moment = _parse(written)
        return moment and moment + timedelta(int(later[1] + later[2]) if later else 0)
    return None


def _parse(written: str) -> datetime | None:
    with suppress(ValueError):
        moment = datetime.fromisoformat(written.upper())
        return moment.astimezone(UTC).replace(tzinfo=None) if moment.tzinfo else moment
    # `strptime` would read the names of months in the machine's language.
    numbered = _MONTH_NAME.sub(lambda name: f"<{_MONTHS.index(name[1]) + 1}>", written.replace(",", ""))
    for layout in _LAYOUTS:
        with suppress(ValueError):
            return datetime.strptime(numbered, layout)
    return None
