"""What reading noticed: bad records, damaged files and counters, in ledgers and in the report."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

import orjson

from corpusmill.base.errors import UserError
from corpusmill.base.paths import Paths
from corpusmill.jobs.job import Job
from corpusmill.jobs.ledger import Ledger, combined
from corpusmill.jobs.project import Project
from corpusmill.reading.context import Reading

if TYPE_CHECKING:
    from corpusmill.reading.rows import BadRecord

BAD = "bad_record"
#: Entries of each counter or list that a ledger keeps, and that the report shows.
IN_LEDGER, IN_REPORT = 200, 25


def bad_records_path(paths: Paths, source: str, part: str) -> Path:
    return paths.work("extract", source, part, suffix=".bad.jsonl")


class BadRecords:
    """Saves an `extract` job's bad records, and notes the first places in its ledger."""

    def __init__(self, job: Job) -> None:
        self._job = job
        self._file: BinaryIO | None = None
        self._places: list[dict[str, Any]] = job.ledger.notes.setdefault("bad_records", [])

    def save(self, record: "BadRecord") -> None:
        place = {"file": record.file, "line": record.line, "why": record.why}
        if len(self._places) < IN_REPORT:
            self._places.append(place)
        self._file = self._file or self._job.output(bad_records_path(self._job.paths, *self._job.names)).open("wb")
        self._file.write(orjson.dumps(place | {"record": record.excerpt()}) + b"\n")

    def close(self) -> None:
        if self._file:
            self._file.close()


def top_counts(counts: Mapping[str, Counter[str]], limit: int) -> dict[str, dict[str, int]]:
    """The largest entries of each counter, with ties in the order of their names."""
    return {
        name: dict(sorted(counter.items(), key=lambda item: (-item[1], item[0]))[:limit])
        for name, counter in sorted(counts.items())
        if counter
    }


def note_findings(job: Job, reading: Reading) -> None:
    damaged = dict(list(reading.damaged.items())[:IN_REPORT])
    for file, problem in damaged.items():
        job.warn(f"{file} is damaged: {problem}. Kept what could be read.")
    if len(reading.damaged) > IN_REPORT:
        job.warn(f"{len(reading.damaged) - IN_REPORT:,} more files are damaged.")
    if repaired := reading.counts.get("repaired_records", Counter())["not_utf8"]:
        job.warn(
            f"sources.{job.names[0]}: {repaired:,} records are not UTF-8 and were read as Windows-1252. "
            "If that is wrong, set `encoding` on the source."
        )
    job.ledger.notes |= {"counts": top_counts(reading.counts, IN_LEDGER), "damaged": damaged}


def _bad_places(ledgers: Iterable[Ledger]) -> list[dict[str, Any]]:
    places = (place for ledger in ledgers for place in ledger.notes.get("bad_records", ()))
    return sorted(places, key=lambda place: (place["file"], place["line"]))[:IN_REPORT]


def require_readable(project: Project, source: str, ledgers: Sequence[Ledger]) -> None:
    """Raise when the bad records in a source's `extract` ledgers pass `max_bad_share`."""
    account, allowed = combined(ledgers, source), project.config.sources[source].max_bad_share
    bad, read = account.dropped[BAD].documents if BAD in account.dropped else 0, account.read.documents
    if not bad or bad / read <= allowed:
        return
    places = "".join(f"\n  {at['file']}, line {at['line']}: {at['why']}" for at in _bad_places(ledgers)[:3])
    raise UserError(
        f"sources.{source}: {bad:,} of {read:,} records ({bad / read:.2%}) cannot be read, and `max_bad_share` is "
        f"{allowed:g}. The first:{places}\nThey are saved in {bad_records_path(project.paths, source, '*')}. Repair "
        f"them, or set `max_bad_share: {min(1, (bad * 100 // read + 1) / 100):g}` on the source to go on without them."
    )


def source_report(ledgers: Sequence[Ledger]) -> dict[str, Any]:
    """From a source's `plan` and `extract` ledgers."""
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    damaged: dict[str, str] = {}
    for ledger in ledgers:
        damaged |= ledger.notes.get("damaged", {})
        for name, counter in ledger.notes.get("counts", {}).items():
            counts[name].update(counter)
    report: dict[str, Any] = {"counts": top_counts(counts, IN_REPORT), "bad_records": _bad_places(ledgers)}
    return report | {"damaged_files": dict(sorted(damaged.items())[:IN_REPORT])}
