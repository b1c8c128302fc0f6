"""What reading noticed: bad records, damaged files and counters, for the ledger and the report."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

import orjson

from corpusmill.base.facts import as_json
from corpusmill.base.units import number_of
from corpusmill.engine.accounts import Account, Tally
from corpusmill.errors import UserError
from corpusmill.reading.context import Reading
from corpusmill.reading.facts import IN_LEDGER, IN_REPORT, LEFT_OUT, BadPlace, Counts, ExtractFacts, Findings, PlanFacts
from corpusmill.reading.formats.doubts import doubt_warnings, is_doubt

if TYPE_CHECKING:
    from corpusmill.reading.rows import BadRecord

BAD = "bad_record"
#: The files that a warning names.
_NAMED = 20


class BadRecords:
    """Saves bad records in a file that is opened for the first of them, and keeps the first places."""

    def __init__(self, output: Callable[[], Path]) -> None:
        self._output = output
        self._file: BinaryIO | None = None
        self.places: list[BadPlace] = []

    def save(self, record: "BadRecord") -> None:
        place = BadPlace(record.file, record.line, record.why)
        if len(self.places) < IN_REPORT:
            self.places.append(place)
        self._file = self._file or self._output().open("wb")
        self._file.write(orjson.dumps(as_json(place) | {"record": record.excerpt()}) + b"\n")

    def close(self) -> None:
        if self._file:
            self._file.close()


def top_counts(counts: Mapping[str, Counter[str]], limit: int) -> Counts:
    """The largest entries of each counter, with ties in the order of their names."""
    return {
        name: dict(sorted(counter.items(), key=lambda item: (-item[1], item[0]))[:limit])
        for name, counter in sorted(counts.items())
        if counter
    }


def findings_of(reading: Reading) -> Findings:
    return Findings(top_counts(reading.counts, IN_LEDGER), dict(islice(reading.damaged.items(), IN_REPORT)))


def warnings_of(reading: Reading) -> Iterator[str]:
    for file, problem in islice(reading.damaged.items(), IN_REPORT):
        yield f"{file} is damaged: {problem}. Kept what could be read."
    if len(reading.damaged) > IN_REPORT:
        yield f"{number_of(len(reading.damaged) - IN_REPORT, 'more file is', 'more files are')} damaged."


def source_warnings(source: str, plan: PlanFacts, parts: Sequence[ExtractFacts]) -> list[str]:
    """The warnings of what `plan` and `extract` found: one for each kind of guess, however many files it concerns."""
    counts = summed((plan, *parts))
    doubts = top_counts({name: files for name, files in counts.items() if is_doubt(name)}, 2)
    warnings = list(doubt_warnings(doubts))
    if total := counts[LEFT_OUT].total():
        named = [f"{file} ({reason})" for file, reason in islice(_left_out(parts).items(), _NAMED)]
        more = f" and {total - len(named):,} more, which the logs of `extract` name" if total > len(named) else ""
        warnings.append(f"left out {', '.join(named)}{more}.")
    return [f"sources.{source}: {warning}" for warning in warnings]


def _left_out(parts: Iterable[ExtractFacts]) -> dict[str, str]:
    return dict(sorted(entry for part in parts for entry in part.left_out.items())[:IN_LEDGER])


def summed(findings: Iterable[Findings]) -> dict[str, Counter[str]]:
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for found in findings:
        for name, counter in found.counts.items():
            counts[name].update(counter)
    return counts


def _bad_places(parts: Iterable[ExtractFacts]) -> list[BadPlace]:
    places = (place for part in parts for place in part.bad_records)
    return sorted(places, key=lambda place: (place.file, place.line))[:IN_REPORT]


def require_readable(source: str, allowed: float, account: Account, parts: Iterable[ExtractFacts], saved: Path) -> None:
    """Raise when the share of a source's bad records passes `allowed`. They are in the files `saved`."""
    bad, read = account.dropped.get(BAD, Tally()).documents, account.read.documents
    if not bad or bad / read <= allowed:
        return
    places = "".join(f"\n  {at.file}, line {at.line}: {at.why}" for at in _bad_places(parts)[:3])
    enough = min(1, (bad * 100 // read + 1) / 100)
    raise UserError(
        f"sources.{source}: {bad:,} of {read:,} records ({bad / read:.2%}) cannot be read, and `max_bad_share` is "
        f"{allowed:g}. The first:{places}\nThey are saved in {saved}. Repair them, or set `max_bad_share: {enough:g}` "
        "on the source to go on without them."
    )


def source_report(plan: PlanFacts, parts: Sequence[ExtractFacts]) -> dict[str, Any]:
    counts = {name: counter for name, counter in summed((plan, *parts)).items() if not is_doubt(name)}
    damaged = {file: problem for found in (plan, *parts) for file, problem in found.damaged.items()}
    report = {
        "counts": top_counts(counts, IN_REPORT),
        "bad_records": as_json(_bad_places(parts)),
        "damaged_files": dict(sorted(damaged.items())[:IN_REPORT]),
    }
    optional = {"held_out_files": plan.held_out, "left_out_files": _left_out(parts)}
    return report | {name: files for name, files in optional.items() if files}
