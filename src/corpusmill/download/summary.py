"""What a download job tells the user, and whether it fetched enough to go on."""

import csv
import math
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from corpusmill.base.addresses import shown
from corpusmill.base.errors import UserError
from corpusmill.base.hashes import fingerprint
from corpusmill.download.receipt import Outcome
from corpusmill.download.remote import Listing
from corpusmill.jobs.job import Job

#: The report names this many files and dead links. The receipt has them all.
REPORTED_FILES = 1000
_QUOTED_LINKS = 5


def require_success(job: Job, listing: Listing, outcomes: Sequence[Outcome]) -> None:
    """List the dead links in a file that outlives a failed job, and stop if they are too many."""
    (source,) = job.names
    dead = [outcome for outcome in outcomes if not outcome.payload]
    table = job.paths.work("download", source, "dead_links.tsv")
    table.unlink(missing_ok=True)
    if not dead:
        return
    _write_table(table, dead)
    counted = f"{len(dead):,} of {len(outcomes):,} downloads of source {source} failed"
    share = (len(outcomes) - len(dead)) / len(outcomes)
    if share and share >= job.config.sources[source].min_success:
        job.warn(f"{counted}. {table} gives the reasons.")
        return
    lines = [f"{counted}:", *(f"  {shown(each.remote.url)}: {each.reason}" for each in dead[:_QUOTED_LINKS])]
    lines.append(f"{table} lists them all. Run again to retry them: what has arrived is kept.")
    if share:
        digits = max(2, math.ceil(-math.log10(share)) + 1)
        enough = math.floor(share * 10**digits) / 10**digits
        lines.append(f"To go on without them, set `sources.{source}.min_success: {enough:.{digits}f}`.")
    raise UserError("\n".join([*lines, listing.advice]).strip())


def _write_table(path: Path, dead: Sequence[Outcome]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", encoding="utf-8", newline="") as file:
        table = csv.DictWriter(file, ["url", "reason", "name"], dialect="excel-tab", lineterminator="\n")
        table.writeheader()
        table.writerows(outcome.describe() for outcome in dead)


def record(job: Job, listing: Listing, outcomes: Sequence[Outcome]) -> None:
    fetched = [outcome for outcome in outcomes if outcome.payload]
    payloads = [outcome.payload for outcome in fetched if outcome.payload]
    dead = [outcome for outcome in outcomes if not outcome.payload]
    checked = Counter(payload.checked for payload in payloads)
    if checked["nothing"]:
        job.warn(
            f"{checked['nothing']:,} files of source {job.names[0]} came with no length or checksum, so a cut-off "
            'transfer would not show. The receipt marks them `"checked":"nothing"`.'
        )
    notes: dict[str, Any] = {
        "listed": len(outcomes),
        "fetched": len(fetched),
        "failed": len(dead),
        "bytes": sum(payload.size for payload in payloads),
        "checked": dict(checked),
        "files": [outcome.describe() for outcome in fetched[:REPORTED_FILES]],
        "dead_links": [outcome.describe() for outcome in dead[:REPORTED_FILES]],
    }
    job.ledger.notes |= listing.origin | notes
    # Naming the payloads here lets the check before each run notice one that was deleted or cut short.
    for payload in payloads:
        job.ledger.files[payload.path.relative_to(job.paths.root).as_posix()] = {"size": payload.size}
    # The same settings can bring other files, as when a dead link recovers. Later stages must then run again.
    contents = [(each.remote.name, each.payload.sha256, each.remote.meta) for each in fetched if each.payload]
    job.ledger.stamp = fingerprint([job.ledger.stamp, contents])
