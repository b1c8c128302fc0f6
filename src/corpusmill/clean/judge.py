"""Turning a source's cleaned parts into index rows with verdicts, and keeping count of what was decided."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from corpusmill.base.text.numbers import Flags
from corpusmill.base.units import MB
from corpusmill.clean.cleaning import Cleaning
from corpusmill.clean.facts import LengthBin, MegatronCounters, doubling_bins
from corpusmill.clean.repeated_ids import REPEATED_ID, Repeats
from corpusmill.clean.rule_counts import RuleCounts
from corpusmill.clean.scores.keeping import Keeper, reason_for
from corpusmill.clean.steps.batches import Measured
from corpusmill.clean.steps.language import Language
from corpusmill.clean.steps.length import Length
from corpusmill.clean.steps.step import Rejection
from corpusmill.corpus.index import KEPT, ROW, IndexRows
from corpusmill.corpus.parts import read_measured
from corpusmill.corpus.tables import id_words
from corpusmill.engine.accounts import Account, Tally
from corpusmill.errors import UserError

#: A smaller source that loses too much draws only a warning.
STOPS_FROM_BYTES = 10 * MB
#: The share that the preset's own minimum length may take, and the size of source from which that holds.
_MOST_TOO_SHORT, _SHORT_STOPS_FROM_BYTES = 1 / 3, 100_000
#: The columns that count removed lines, each with the name of that loss and its setting.
_LINE_LOSSES = {"trimmed": ("c4_lines", "clean.c4"), "line_bytes": ("common_lines", "clean.max_line_documents")}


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
    verdicts = set(np.flatnonzero(np.bincount(rows["verdict"])).tolist()) - {KEPT}
    account.enter(rows["id"], rows["bytes"], {reasons[it]: rows["verdict"] == it for it in sorted(verdicts)})


def unjudged_rows(measured: Measured) -> IndexRows:
    rows = np.zeros(len(measured.batch), ROW)
    rows["id"] = id_words(measured.batch["id"])
    rows["hash"] = id_words(measured.batch["hash"])
    rows["bytes"] = measured["bytes"]
    rows["wording"] = id_words(measured.batch["wording"])
    rows["as_read"] = measured["as_read"]
    return rows


def _quotable(rejections: Sequence[Rejection], count: int) -> Flags:
    quotable = np.ones(count, np.bool_)
    for rejection in rejections:
        if not rejection.may_be_quoted:
            quotable &= ~rejection.rows
    return quotable


class Judge:
    def __init__(
        self, cleaning: Cleaning, account: Account, keeper: Keeper | None = None, repeated: Repeats | None = None
    ) -> None:
        self._cleaning, self._account, self._keeper, self._repeated = cleaning, account, keeper, repeated
        self.reasons = ["kept"]
        self.rules = RuleCounts()
        #: By reason, the characters that it dropped.
        self._chars: Counter[str] = Counter()
        #: By column of `_LINE_LOSSES`: the bytes of the lines that were removed.
        self.trimmed: Counter[str] = Counter()
        self._lengths = np.zeros(33, np.int64)
        self._languages: Counter[str] = Counter()

    def rows(self, part: Path) -> Iterator[tuple[IndexRows, Flags]]:
        """A part's index rows in batches, each with those that a report may quote."""
        fields = sorted({name for step in self._cleaning.steps for name in step.judged_columns})
        start = 0
        for batch in read_measured(part, fields):
            measured = Measured(batch)
            rows = unjudged_rows(measured)
            for reason, dropped in measured.reasons("dropped"):
                rows["verdict"][dropped] = code_of(reason, self.reasons)
            live = rows["verdict"] == KEPT
            rejections = [rejection for step in self._cleaning.steps for rejection in step.rejections(measured)]
            if self._keeper:
                rejections += self._keeper.rejections(part, start, len(rows))
            if self._repeated:
                rejections.append(Rejection(REPEATED_ID, "id_field", self._repeated.among_next(len(rows))))
            self.rules.add(rejections, live, measured["bytes"])
            self._reject(rejections, measured, rows["verdict"])
            book(self._account, rows[live], self.reasons)
            self._count(measured, live, rows["verdict"] == KEPT)
            yield rows, _quotable(rejections, len(rows))
            start += len(rows)

    def _reject(self, rejections: Sequence[Rejection], measured: Measured, verdicts: NDArray[np.uint8]) -> None:
        for reason, _, rows, *_ in rejections:
            if (failed := rows & (verdicts == KEPT)).any():
                verdicts[failed] = code_of(reason, self.reasons)
                self._chars[reason] += int(measured["chars"][failed].sum())

    def _count(self, measured: Measured, live: Flags, kept: Flags) -> None:
        _, bits = np.frexp(measured["chars"][kept])
        self._lengths += np.bincount(bits, minlength=len(self._lengths))
        self._languages += measured.languages[live].counts()
        for column in _LINE_LOSSES.keys() & measured.batch.schema.names:
            self.trimmed[column] += int(measured[column].sum())

    def lengths(self) -> list[LengthBin]:
        return doubling_bins(dict(enumerate(self._lengths.tolist())))

    def languages(self) -> dict[str, int]:
        if self._cleaning.step(Language).identifier == "none":
            return {}
        return dict(sorted(self._languages.items(), key=lambda entry: (-entry[1], entry[0])))

    def megatron_counters(self, repairs: Mapping[str, int]) -> MegatronCounters | None:
        if self._cleaning.preset != "megatron":
            return None
        dropped = self._account.dropped
        return MegatronCounters(
            documents=self._account.read.documents,
            written=self._account.kept.documents,
            fixed=repairs.get("documents", 0),
            foreign=dropped.get("other_language", Tally()).documents,
            foreign_chars=self._chars["other_language"],
            short=dropped.get("too_few_tokens", Tally()).documents,
            short_chars=self._chars["too_few_tokens"],
        )

    def complaints(self) -> Iterator[tuple[str, bool]]:
        """Where the filters took too much of the source, each with whether that stops the run."""
        if complaint := self._mostly_short():
            yield complaint, True
        if complaint := self._mass_removal():
            yield complaint, self._account.read.bytes + self.trimmed.total() >= STOPS_FROM_BYTES

    def _mostly_short(self) -> str | None:
        """The complaint, if a minimum that the user did not choose took much of the text."""
        cleaning, whole = self._cleaning, self._account.read.bytes
        allowed = cleaning.max_filtered if cleaning.states_max_filtered else _MOST_TOO_SHORT
        short = self._account.dropped.get("too_short", Tally()).bytes
        if not cleaning.step(Length).has_presets_minimum or whole < _SHORT_STOPS_FROM_BYTES or short <= allowed * whole:
            return None
        return (
            f"The preset's minimum length drops {short / whole:.0%} of the text of the source {cleaning.source!r} as "
            "too_short. If each line is a sentence of a longer text, read the source with `format: documents`. To keep "
            "short documents, give it `clean: {min_chars: 0}`, or any other `min_chars` that you mean."
        )

    def _mass_removal(self) -> str | None:
        """The complaint, if the filters took more of the text than `max_filtered` allows."""
        # To drop most of a source is what `keep` is for.
        exempt = {"empty", *map(reason_for, self._keeper.bounds if self._keeper else ())}
        lost = Counter({reason: tally.bytes for reason, tally in self._account.dropped.items() if reason not in exempt})
        lost.update({name: self.trimmed[column] for column, (name, _) in _LINE_LOSSES.items()})
        settings = {name: self.rules.setting_of(name) for name in self._account.dropped.keys() - exempt}
        settings |= dict(_LINE_LOSSES.values())
        whole = self._account.read.bytes + self.trimmed.total()
        if lost.total() <= self._cleaning.max_filtered * whole:
            return None
        leading = [f"{name} {size / whole:.0%} (`{settings[name]}`)" for name, size in (+lost).most_common(3)]
        found = ""
        if lost["other_language"] * 4 > lost.total():
            found = f" The commonest language is {next(iter(self.languages()))!r}."
        if self._cleaning.preset != "code" and {"other_language", "no_language", "too_short"} & (+lost).keys():
            found += " If the source is program code, give it `clean: {preset: code}`."
        return (
            f"Filters drop {lost.total() / whole:.0%} of the text of the source {self._cleaning.source!r}: "
            f"{', '.join(leading)}.{found} Change those settings, or accept the loss with "
            f"`clean: {{max_filtered: 1}}` on the source."
        )
