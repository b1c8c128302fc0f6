"""Repair of the punctuation that removed markup leaves behind."""

import re

from corpusmill.reading.wiki.marks import GAP

_BRACKETS = re.compile(r"([(（\[])([^()（）\[\]]*+)([)）\]])")
_CLAUSES = re.compile(r"([;,；，、] ?)")
#: A clause with nothing left to say, or only a label such as `Greek:`.
_VOID = re.compile(
    rf"(?:[^:：{GAP}]{{1,30}}[:：])?(?:[\s{GAP}/:–—\-\"“”«»„.]|(?<=[{GAP} ])(?:or|and|ou|oder) (?={GAP}))*+"
)
#: As in "equivalent to $ in 2020", which tells nothing.
_NO_AMOUNT = re.compile(f"[$£€¥₹]{GAP}")
_QUOTES = re.compile(rf"[\"“«„‘「『《] ?{GAP}++ ?[\"”»“’」』》]")
_RUNS = re.compile(rf"{GAP}[ {GAP}]*{GAP}")
_DOUBLED = re.compile(rf"[,;，；、] ?{GAP} ?(?=[,;.)，；、。）])")
_STRANDED = re.compile(rf" {GAP}(?: ?(?=[,.)](?!\w))|(?=[;:!?]))")
_OPENING = re.compile(rf"\( ?{GAP} ?(?:[,;] ?)?")
_LEADING = re.compile(rf" ?{GAP} ?[,;.:，；。]+(?!\w)")


def mend(line: str) -> str:
    """Close the gaps in a line whose spaces are single: `Mill (;) is old` becomes `Mill is old`."""
    line = line.rstrip(f"{GAP} ")
    if (rest := line.lstrip(f"{GAP} "))[:1].isalnum():
        line = rest
    if GAP not in line:
        return line.strip()
    line = _QUOTES.sub(GAP, _merge_gaps(line))
    line = _BRACKETS.sub(_mend_brackets, _BRACKETS.sub(_mend_brackets, line))  # Twice, for brackets within brackets.
    line = _STRANDED.sub("", _DOUBLED.sub("", _OPENING.sub("(", _merge_gaps(line))))
    if leading := _LEADING.match(line):
        line = line[leading.end() :]
    return line.replace(f" {GAP} ", " ").replace(GAP, "").replace("  ", " ").strip()


def _merge_gaps(line: str) -> str:
    return _RUNS.sub(lambda run: f"{GAP} " if " " in run[0] else GAP, line).replace(f" {GAP} ", f" {GAP}")


def _mend_brackets(match: re.Match[str]) -> str:
    opener, inside, closer = match.groups()
    if GAP not in inside:
        return match[0]
    pieces = _CLAUSES.split(inside)
    kept: list[str] = []
    for separator, clause in zip(["", *pieces[1::2]], pieces[::2], strict=True):
        if clause.strip() and not (GAP in clause and (_VOID.fullmatch(clause) or _NO_AMOUNT.search(clause))):
            kept += [separator if kept else "", clause]
    return f"{opener}{''.join(kept).replace(GAP, '').strip()}{closer}" if kept else GAP
