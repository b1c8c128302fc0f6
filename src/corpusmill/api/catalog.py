"""Where each document came from and what became of it, from work files that hold no text."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import orjson
import pyarrow as pa
import pyarrow.compute as pc

from corpusmill.clean.facts import ConcatenateFacts, Match, RuleSummary
from corpusmill.clean.scores.keeping import reason_for
from corpusmill.clean.scores.stored import scores_in
from corpusmill.clean.sources import cleaning_of
from corpusmill.clean.steps.mask import Mask
from corpusmill.clean.steps.measures.addresses import mask_text
from corpusmill.clean.steps.measures.language_column import Languages
from corpusmill.corpus.index import KEPT
from corpusmill.corpus.parts import part_groups
from corpusmill.corpus.tables import rows_from
from corpusmill.dedup.corpus import CONTAMINATED, REASONS
from corpusmill.dedup.facts import DedupFacts
from corpusmill.dedup.indexes import index_of
from corpusmill.dedup.matches import matches_in
from corpusmill.dedup.removals import gave_way_to
from corpusmill.engine.keys import has_run_as_set
from corpusmill.engine.paths import JobId, Paths
from corpusmill.engine.project import Project
from corpusmill.engine.records import fits_its_ancestry
from corpusmill.errors import UserError
from corpusmill.fates.outcomes import Outcomes
from corpusmill.fates.tables import CATALOGUED, NAMING, measures_of, named_part, named_shard, read_rows
from corpusmill.reading.facts import IN_LEDGER
from corpusmill.reading.inputs import local_files_of
from corpusmill.reading.planned import plan_of
from corpusmill.report.accounts import FUNNEL, funnel
from corpusmill.shuffle.layout import load_layout
from corpusmill.shuffle.matching import Matcher, domain_in, matcher_for
from corpusmill.shuffle.shard_files import shard_rows


@dataclass(frozen=True)
class Origin:
    id: str
    source: str
    file: str
    #: The record's place in the file. Its unit depends on the format.
    position: int
    title: str

    @classmethod
    def of(cls, row: Mapping[str, Any], source: str) -> "Origin":
        return cls(row["id"].hex(), source, row["file"], row["position"], row["title"])


@dataclass(frozen=True)
class Fate:
    document: Origin
    kept: bool
    #: Why it was dropped.
    reason: str | None
    #: A shard for each copy.
    shards: list[str]
    #: For a duplicate, the document that stayed in its place.
    copy_of: Origin | None
    #: For a contaminated document, what it shares with each evaluation file.
    matches: list[Match] = field(default_factory=list)
    #: For one that a rule dropped: its setting, what it measures, and the document's value beside its threshold.
    setting: str | None = None
    measure: str | None = None
    value: float | str | None = None
    threshold: float | list[str] | None = None


def origin_in_shard(paths: Paths, shard: str, number: int) -> Origin:
    row = next(shard_rows(named_shard(paths, shard), number, CATALOGUED["shard"]))
    return Origin.of(row, row["source"])


def _has_verdicts(project: Project) -> bool:
    """Whether the run has laid out its documents. An earlier config's layout stays in place until a run replaces it."""
    if not fits_its_ancestry(project, JobId("remove" if project.config.remove else "layout")):
        return False
    return has_run_as_set(project.job("layout"))


class Catalog:
    def __init__(self, project: Project) -> None:
        if not _has_verdicts(project):
            raise UserError(f"The run in {project.paths.root} has not given its verdicts yet. See `corpusmill status`.")
        self.project, self.outcomes = project, Outcomes(project)
        self.indexes = {source: index_of(project, source) for source in project.config.sources}
        self._layout = load_layout(project)
        self._starts = project.job("dedup").facts(DedupFacts).starts
        self._matches = lru_cache(1)(self._read_matches)

    def find(self, wanted: str) -> Iterator[Fate]:
        """The documents with this id, this title in any letter case, this own `id`, or this address in any spelling.

        A file's name finds a file that is one document, and one that was left out.
        """
        for source, index in self.indexes.items():
            matcher = matcher_for([wanted], self.project, source)
            for file, reason in self._skipped(source).items():
                if f"/{file}".endswith(f"/{wanted}"):
                    yield Fate(Origin("", source, file, 0, ""), False, reason, [], None)
            for part, span in index.parts.items():
                start, table = span.start, self.part(source, part)
                for batch in read_rows(table, CATALOGUED["clean"], measures_of(table).names):
                    places = sorted({*_matches(batch, wanted), *_at_address(batch, wanted, matcher)})
                    yield from (self.fate(source, start + at, batch.slice(at, 1)) for at in places)
                    start += len(batch)

    def _skipped(self, source: str) -> dict[str, str]:
        """The files that were left out unopened. Past the first, which the plan lists, the inputs have to tell."""
        listed = plan_of(self.project, source).skipped
        with suppress(UserError, OSError):
            return local_files_of(self.project, source).skipped | listed if len(listed) == IN_LEDGER else listed
        return listed

    def reasons(self, sources: Collection[str]) -> Counter[str]:
        """The dropped documents of these sources, or else of all."""
        jobs = {stage: self.project.jobs(stage) for stage in FUNNEL if self.project.stages[stage].is_on(self.project)}
        accounts = (funnel(jobs, source) for source in sources or self.indexes)
        return sum((Counter({name: it.documents for name, it in own.dropped.items()}) for own in accounts), Counter())

    def contaminated(self) -> Iterator[Fate]:
        for source, index in self.indexes.items():
            for part, span in index.parts.items():
                matches = self._matches(source, part)
                for group in part_groups(self.part(source, part)) if matches else ():
                    verdicts = index.rows(span.start + group.rows.start, len(group.rows))["verdict"]
                    rows = (group.rows.start + np.flatnonzero(verdicts == CONTAMINATED)).tolist()
                    named = group.read(NAMING, verdicts == CONTAMINATED).to_pylist() if rows else []
                    for row, fields in zip(rows, named, strict=True):
                        yield Fate(self._origin(fields, source), False, REASONS[CONTAMINATED], [], None, matches[row])

    def _read_matches(self, source: str, part: str) -> dict[int, list[Match]]:
        """What a part's documents share with evaluation files, by row."""
        found = defaultdict(list)
        for matched in matches_in(self.project.paths, source, part):
            found[matched.row].append(matched.match)
        return found

    def part(self, source: str, part: str) -> Path:
        return named_part(self.project.paths, source, part)

    def masked(self, source: str, text: str) -> str:
        """The text as the source's shards would have it. Until then, titles and what a reader dropped are as read."""
        return mask_text(text, cleaning_of(self.project, source).step(Mask).kinds)

    def _origin(self, fields: Mapping[str, Any], source: str) -> Origin:
        return Origin.of({**fields, "title": self.masked(source, fields["title"])}, source)

    def fate(self, source: str, row: int, fields: pa.RecordBatch) -> Fate:
        """The fate of a row of the source. `fields` has its `NAMING` and its measurements."""
        index, layout = self.indexes[source], self._layout
        rows, document = index.rows(row, 1), self._origin(fields.select(NAMING).to_pylist()[0], source)
        if (verdict := self.outcomes.of(source, row, rows).verdicts[0]) == KEPT:
            names, copies = layout.names, layout.mixture.picks(source, row, rows)
            return Fate(document, True, None, [names[it] for picks in copies for it in layout.shards_of(picks)], None)
        reason = self.outcomes.reasons[verdict]
        if verdict == CONTAMINATED:
            part, place = index.locate(row)
            return Fate(document, False, reason, [], None, self._matches(source, part)[place])
        return Fate(
            document, False, reason, [], self._original(source, row), **self._deciding(source, row, reason, fields)
        )

    def _deciding(self, source: str, row: int, reason: str, fields: pa.RecordBatch) -> dict[str, Any]:
        """The first of a reason's rules that the document fails, with its value."""
        rules = self.project.job("concatenate", source=source).facts(ConcatenateFacts).rules or []
        found = [(rule, self._value(source, row, rule, fields)) for rule in rules if rule.reason == reason]
        if not found:
            return {}
        rule, value = next((it for it in found if _fails(*it)), found[-1])
        return {"setting": rule.setting, "measure": rule.measure, "value": value, "threshold": rule.threshold}

    def _value(self, source: str, row: int, rule: RuleSummary, fields: pa.RecordBatch) -> Any:
        if rule.measure is None:
            return None
        if rule.reason == reason_for(rule.measure):
            part, place = self.indexes[source].locate(row)
            (score,) = scores_in(self.project.job("score", source=source, part=part, score=rule.measure), place, 1)
            return None if np.isnan(score) else float(score)
        column = fields[rule.measure]
        return Languages.of(column).to_list()[0] if rule.side == "one_of" else column[0].as_py()

    def _original(self, source: str, row: int) -> Origin | None:
        """For a copy, the document that stayed. An exact copy may have given way to a near copy of that."""
        if not (earlier := gave_way_to(self.project.paths, self._starts, source, row)):
            return None
        source, row = gave_way_to(self.project.paths, self._starts, *earlier) or earlier
        part, place = self.indexes[source].locate(row)
        return self._origin(next(rows_from(part_groups(self.part(source, part)), place, NAMING)), source)


def _fails(rule: RuleSummary, value: Any) -> bool:
    if value is None or rule.side == "one_of":
        return True
    return bool(value < rule.threshold if rule.side == "min" else value > rule.threshold)


def _at_address(batch: pa.RecordBatch, wanted: str, matcher: Matcher) -> Iterator[int]:
    """The documents that the address would name in a takedown. Only those of its site are parsed."""
    if domain := domain_in(wanted):
        places = pc.indices_nonzero(pc.match_substring(batch["meta"], domain, ignore_case=True))
        rows = batch.select(["id", "meta", "title"]).take(places).to_pylist()
        yield from (at for at, row in zip(places.to_pylist(), rows, strict=True) if matcher.entries_of(*row.values()))


def _matches(batch: pa.RecordBatch, wanted: str) -> set[int]:
    titles = {wanted, wanted.replace("_", " ")}  # A title from a wiki's URL has underscores.
    found = pc.is_in(pc.utf8_lower(batch["title"]), pc.utf8_lower(pa.array(titles)))
    if len(wanted) == 32 and not wanted.lower().strip("0123456789abcdef"):
        found = pc.or_(found, pc.equal(batch["id"], pa.scalar(bytes.fromhex(wanted), pa.binary(16))))
    is_the_file = pc.or_(pc.equal(batch["file"], wanted), pc.ends_with(batch["file"], f"/{wanted}"))
    found = pc.or_(found, pc.and_(is_the_file, pc.equal(batch["position"], 0)))
    places = set(pc.indices_nonzero(found).to_pylist())
    # Only the few fields that hold the text somewhere are parsed.
    for place in pc.indices_nonzero(pc.match_substring(batch["meta"], orjson.dumps(wanted)[1:-1].decode())).to_pylist():
        meta = orjson.loads(batch["meta"][place].as_py())
        if any(str(meta[name]) == wanted for name in ("id", "url") if name in meta):
            places.add(place)
    return places
