"""Dates and ages. "Today" is the day of the page's revision, so that a dump always gives the same text."""

from corpusmill.reading.wiki.calls import Call


def as_of(call: Call) -> str | None:
    year, month, day = call.get("1"), call.conventions.month(call.get("2")), call.get("3").lstrip("0")
    if call.get("alt") or not year:
        return call.get("alt") or None
    date = f"{month} {day}, {year}" if day and call.get("df").lower() == "us" else f"{day} {month} {year}".strip()
    lead = "" if call.get("bare") else "Since" if call.get("since") else "As of"
    words = (lead.lower() if call.get("lc") else lead, call.get("pre"), date)
    return " ".join(filter(None, words)) + call.get("post")


def current_year(call: Call) -> str | None:
    return call.page.timestamp[:4] or None


def age(call: Call) -> str | None:
    """Whole years from one date to another, or to today."""
    parts = [piece for argument in call.unnamed[:6] for piece in argument.split("-") if piece]
    if len(parts) in (1, 3):
        parts += call.page.timestamp[:10].split("-")[: len(parts)]
    if len(parts) not in (2, 6) or not all(part.isdecimal() and len(part) <= 4 for part in parts):
        return None
    values = list(map(int, parts))
    start, end = values[: len(values) // 2], values[len(values) // 2 :]
    return str(end[0] - start[0] - (end[1:] < start[1:]))
