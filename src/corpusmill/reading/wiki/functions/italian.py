"""`{{Bio}}`, which writes the first sentence of every biography in the Italian Wikipedia."""

from corpusmill.reading.wiki.calls import Call

_VOWELS = tuple("aeiouàèéìòù")
#: After these, the masculine article is `uno`.
_IMPURE = (*(f"s{letter}" for letter in "bcdfghlmnpqrtv"), "z", "x", "gn", "ps")


def biography(call: Call) -> str | None:
    name = _joined(" ", call.get("nome"), call.get("cognome"))
    if not name:
        return None
    subject = _joined(" ", call.get("titolo"), name, call.get("postcognome"))
    alias = call.get("pseudonimo")
    subject = _joined(", ", alias, alias and f"pseudonimo di {subject}") or subject
    life = _joined(" – ", _event(call, "nascita"), _event(call, "morte"))
    brackets = _joined("; ", call.get("predata"), life)
    opening = _joined(" ", _joined(", ", subject, call.get("postcognomevirgola")), brackets and f"({brackets})")
    comma = "," if alias or call.get("postcognomevirgola") else ""
    stop = "" if call.get("punto").lower() == "no" else "."
    return _continued(opening + comma, call.get("fineincipit") or _predicate(call)).removesuffix(".") + stop


def _joined(separator: str, *pieces: str) -> str:
    return separator.join(filter(None, pieces))


def _continued(text: str, rest: str) -> str:
    return text.removesuffix(",") + rest if rest.startswith((",", ";", ".")) else _joined(" ", text, rest)


def _event(call: Call, event: str) -> str:
    day = _joined(" ", call.get(f"giornomese{event}"), call.get(f"anno{event}"))
    return _joined(", ", call.get(f"luogo{event}"), day)


def _predicate(call: Call) -> str:
    *others, last = [work for number in ("", "2", "3") if (work := call.get(f"attività{number}"))] or [""]
    works = _joined(" e ", ", ".join(others), last)
    is_woman = call.get("sesso").upper() == "F"
    verb = "è" if not call.get("annomorte") else "è stata" if is_woman else "è stato"
    lead = f"{call.get('preattività')} " if call.get("preattività") else f"{verb} {_article(works, is_woman)}"
    later = call.get("nazionalitànaturalizzato")
    citizenship = call.get("cittadinanza")
    description = _joined(
        " ",
        _continued(works, call.get("attivitàaltre")),
        call.get("nazionalità"),
        later and f"naturalizzat{'a' if is_woman else 'o'} {later}",
        citizenship and f"con cittadinanza {citizenship}",
    )
    return _continued(lead + description, call.get("postnazionalità")) if works else ""


def _article(noun: str, is_feminine: bool) -> str:
    if is_feminine:
        return "un'" if noun.startswith(_VOWELS) else "una "
    return "uno " if noun.startswith(_IMPURE) else "un "
