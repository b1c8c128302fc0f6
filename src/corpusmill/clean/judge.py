"""Turning a source's cleaned parts into index rows with verdicts, and keeping count of what was decided."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from corpusmill.base.errors import UserError
from corpusmill.base.units import MB
from corpusmill.clean.blocklist import BlockList
from corpusmill.clean.verdicts import Rejection, by_value, failures
from corpusmill.config.clean import Cleaning
from corpusmill.corpus.accounts import Account, Tally
from corpusmill.corpus.index import KEPT, ROW, IndexRows
from corpusmill.corpus.tables import id_words, read_batches
from corpusmill.stages.clean import blocklists
from corpusmill.text.arrays import Flags, values
from corpusmill.text.languages import LANGUAGES

#: A smaller source that loses too much draws only a warning.
STOPS_FROM_BYTES = 10 * MB


def code_of(reason: str, reasons: list[str]) -> int:
    """A reason's verdict byte. A new one joins `reasons`."""
    if reason not in reasons:
        if len(reasons) > np.iinfo(np.uint8).max:
            raise UserError(
                f"There are over 255 reasons for dropping documents, such as {reason!r}. "
                "Make the functions of `clean.filters` return a few fixed reasons."
            )
        reasons.append(reason)
    return reasons.index(reason)


def book(account: Account, rows: IndexRows, reasons: Sequence[str]) -> None:
    """Enter judged rows in an account."""
    account.read += Tally.of(rows["id"], rows["bytes"])
    for verdict in np.flatnonzero(np.bincount(rows["verdict"])).tolist():
        chosen = rows["verdict"] == verdict
        tally = Tally.of(rows["id"][chosen], rows["bytes"][chosen])
        if verdict == KEPT:
            account.kept += tally
        else:
            account.drop(reasons[verdict], tally)


class Judge:
    def __init__(self, source: str, cleaning: Cleaning, account: Account) -> None:
        self._source, self._cleaning, self._account = source, cleaning, account
        self.reasons = ["kept"]
        self.blocklist = BlockList(blocklists(cleaning), cleaning.url_field) if cleaning.url_blocklist else None
        self._settings: dict[str, str] = {}
        self._trimmed = 0
        self._chars: Counter[str] = Counter()
        self._lengths = np.zeros(33, np.int64)
        self._languages = np.zeros(len(LANGUAGES), np.int64)

    def rows(self, part: Path) -> Iterator[IndexRows]:
        unread = {"file", "position", "title", "text"} | (set() if self.blocklist else {"meta"})
        for batch in read_batches(part, [name for name in pq.read_schema(part).names if name not in unread]):
            rows = np.zeros(len(batch), ROW)
            rows["id"], rows["hash"] = id_words(batch["id"]), id_words(batch["hash"])
            rows["bytes"] = values(batch["bytes"])
            verdicts = rows["verdict"]
            for reason, dropped in by_value(batch["dropped"]):
                verdicts[dropped] = code_of(reason, self.reasons)
            live = verdicts == KEPT
            chars = values(batch["chars"])
            for reason, setting, failed in self._failures(batch):
                if (failed := failed & (verdicts == KEPT)).any():
                    verdicts[failed] = code_of(reason, self.reasons)
                    self._settings[reason] = setting
                    self._chars[reason] += int(chars[failed].sum())
            book(self._account, rows[live], self.reasons)
            self._count(batch, live, verdicts == KEPT)
            yield rows

    def _failures(self, batch: pa.RecordBatch) -> Iterator[Rejection]:
        if self.blocklist:
            yield Rejection("blocked_url", "clean.url_blocklist", self.blocklist.blocked(batch["meta"]))
        yield from failures(batch, self._cleaning)

    def _count(self, batch: pa.RecordBatch, live: Flags, kept: Flags) -> None:
        self._lengths += np.bincount(np.frexp(values(batch["chars"])[kept])[1], minlength=len(self._lengths))
        self._languages += np.bincount(values(batch["language"])[live], minlength=len(LANGUAGES))
        if self._cleaning.c4:
            self._trimmed += int(values(batch["trimmed"]).sum())

    def statistics(self, repairs: Mapping[str, int]) -> dict[str, Any]:
        """For the report. `lengths` has the documents that passed, in bins of characters that double in width."""
        used = np.flatnonzero(self._lengths).tolist()
        bins = range(used[0], used[-1] + 1) if used else ()
        languages = Counter(dict(zip(LANGUAGES, self._languages.tolist(), strict=True)))
        notes: dict[str, Any] = {
            "lengths": [
                {"from": 2**bits // 2, "to": 2**bits - 1, "documents": int(self._lengths[bits])} for bits in bins
            ],
            "languages": {} if self._cleaning.identifier == "none" else dict((+languages).most_common()),
            "repairs": dict(sorted(repairs.items())),
        }
        if self._cleaning.preset == "megatron":
            notes["megatron"] = {"documents": self._account.read.documents, "written": self._account.kept.documents}
            notes["megatron"]["fixed"] = repairs.get("documents", 0)
            for counter, reason in (("foreign", "other_language"), ("short", "too_few_tokens")):
                notes["megatron"][counter] = self._account.dropped.get(reason, Tally()).documents
                notes["megatron"][f"{counter}_chars"] = self._chars[reason]
        return notes

    def mass_removal(self) -> str | None:
        """The complaint, if the filters took more of the text than `max_filtered` allows."""
        lost = Counter({reason: tally.bytes for reason, tally in self._account.dropped.items() if reason != "empty"})
        lost["c4_lines"] = self._trimmed
        settings = self._settings | {"c4_lines": "clean.c4"}
        whole = self._account.read.bytes + self._trimmed
        if lost.total() <= self._cleaning.max_filtered * whole:
            return None
        leading = [f"{name} {size / whole:.0%} (`{settings[name]}`)" for name, size in (+lost).most_common(3)]
        found = ""
        if lost["other_language"] * 4 > lost.total():
            found = f" Most documents are in {LANGUAGES[self._languages.argmax()]!r}."
        return (
            f"Filters drop {lost.total() / whole:.0%} of the text of the source {self._source!r}: "
            f"{', '.join(leading)}.{found} Change those settings, or accept the loss with "
            f"`clean: {{max_filtered: 1}}` on the source."
        )

    @property
    def is_large(self) -> bool:
        return self._account.read.bytes + self._trimmed >= STOPS_FROM_BYTES
