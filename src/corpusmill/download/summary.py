"""What a download job tells the user, and whether it fetched enough to go on."""

import csv
import math
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TypeVar

from corpusmill.base.facts import as_json
from corpusmill.base.messages import printable
from corpusmill.base.units import number_of
from corpusmill.download.facts import DeadLink, DownloadFacts, FetchedFile
from corpusmill.download.receipt import Fetched, Lack
from corpusmill.download.remote import RemoteFiles
from corpusmill.errors import UserError

T = TypeVar("T", FetchedFile, DeadLink)
#: The report names this many files and dead links. The receipt has them all.
REPORTED_FILES = 1000
_QUOTED_LINKS = 5


def require_success(
    source: str, min_success: float, wanted: RemoteFiles, outcomes: Sequence[Fetched], table: Path
) -> None:
    """List the dead links in `table`, which outlives a failed job, and stop if they are too many or may yet come."""
    dead = _described(outcomes, DeadLink)
    table.unlink(missing_ok=True)
    if not dead:
        return
    _write_table(table, dead)
    share = (len(outcomes) - len(dead)) / len(outcomes)
    delayed = _described([outcome for outcome in outcomes if outcome.lack is not Lack.DEAD], DeadLink)
    if share and share >= min_success and not delayed:
        return
    lines = [f"{len(dead):,} of {len(outcomes):,} downloads of source {source} failed:"]
    lines += [f"  {link.url}: {link.reason}" for link in (delayed or dead)[:_QUOTED_LINKS]]
    lines.append(f"{table} lists them all. Run again to retry them: what has arrived is kept.")
    if delayed:
        lines.append(
            f"`min_success` leaves out only dead links, and {len(delayed):,} of these may yet come. If the server was "
            "busy, wait before you run again. If they never come, take them out of the source, or use another server."
        )
    elif share:
        digits = max(2, math.ceil(-math.log10(share)) + 1)
        enough = math.floor(share * 10**digits) / 10**digits
        lines.append(f"To go on without them, set `sources.{source}.min_success: {enough:.{digits}f}`.")
    raise UserError("\n".join([*lines, wanted.advice]).strip())


def _described(outcomes: Sequence[Fetched], kind: type[T]) -> list[T]:
    return [described for outcome in outcomes if isinstance(described := outcome.describe(), kind)]


def _write_table(path: Path, dead: Sequence[DeadLink]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", encoding="utf-8", newline="") as file:
        table = csv.writer(file, dialect="excel-tab", lineterminator="\n")
        table.writerow(["url", "reason", "name"])
        table.writerows(map(printable, [link.url, link.reason, link.name]) for link in dead)


def facts_of(wanted: RemoteFiles, outcomes: Sequence[Fetched]) -> DownloadFacts:
    fetched, dead = _described(outcomes, FetchedFile), _described(outcomes, DeadLink)
    return DownloadFacts(
        listed=len(outcomes),
        fetched=len(fetched),
        failed=len(dead),
        bytes=sum(file.size for file in fetched),
        checked=dict(Counter(file.checked for file in fetched)),
        files=fetched[:REPORTED_FILES],
        dead_links=dead[:REPORTED_FILES],
        held_out=wanted.held_out,
        **as_json(wanted.origin),
    )


def warnings_of(source: str, facts: DownloadFacts, table: Path) -> Iterator[str]:
    if facts.failed:
        yield f"{facts.failed:,} of {facts.listed:,} downloads of source {source} failed. {table} gives the reasons."
    if unchecked := facts.checked.get("nothing"):
        yield (
            f"{number_of(unchecked, 'file')} of source {source} came with no length or checksum, so a cut-off transfer "
            'would not show. The receipt marks such files `"checked":"nothing"`.'
        )
