"""A sample of the documents that one reason took."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from itertools import islice
from typing import Any

import numpy as np
import orjson
import pyarrow as pa

from corpusmill.api.catalog import Catalog
from corpusmill.base.integrity import open_checked
from corpusmill.base.text.numbers import Hashes, Ints, among
from corpusmill.clean.sources import cleaning_of
from corpusmill.clean.steps.blocklist import BLOCKED
from corpusmill.corpus.draws import cutoff, draw
from corpusmill.corpus.index import SourceIndex
from corpusmill.corpus.mix import REMOVED
from corpusmill.corpus.parts import joined, texts_file, with_measures
from corpusmill.errors import UserError
from corpusmill.fates.origins import Origins
from corpusmill.fates.outcomes import Outcomes
from corpusmill.fates.tables import CATALOGUED, measures_of, source_rows
from corpusmill.reading.summary import BAD


def dropped_documents(
    catalog: Catalog, reason: str, sources: Sequence[str], count: int, seed: int
) -> Iterator[dict[str, Any]]:
    """So many, or at 0 all, in reading order. A larger sample holds a smaller one."""
    if unknown := [source for source in sources if source not in catalog.indexes]:
        raise UserError(f"There is no source {unknown[0]!r}. The sources are: {', '.join(catalog.indexes)}.")
    if reason in (BLOCKED, REMOVED):
        raise UserError("Blocked and removed documents are never shown. The report counts them.")
    indexes = [index for source, index in catalog.indexes.items() if not sources or source in sources]

    def weighed() -> Iterator[tuple[Hashes, Ints]]:
        found = (draws for index in indexes for _, _, draws in _candidates(catalog, index, reason, seed))
        return ((draws, np.ones(len(draws), np.int64)) for draws in found)

    limit = cutoff(weighed, count) if 0 < count < sum(len(draws) for draws, _ in weighed()) else None
    documents = (
        document
        for index in indexes
        for part, rows, draws in _candidates(catalog, index, reason, seed)
        for document in _documents(catalog, index, part, rows if limit is None else rows[draws < np.uint64(limit)])
    )
    return islice(documents, count or None)


def _candidates(catalog: Catalog, index: SourceIndex, reason: str, seed: int) -> Iterator[tuple[str, Ints, Hashes]]:
    """The rows of the source that have the reason and may be shown, some at a time, with their part and their draws."""
    outcomes, source = catalog.outcomes, index.source
    for part, span in index.parts.items() if reason in outcomes.reasons[1:] else ():
        for start, rows in index.chunks(span):
            places = np.flatnonzero(outcomes.of(source, start, rows).verdicts == outcomes.reasons.index(reason))
            if outcomes.may_hide_blocked(source, rows[places]).any():
                batches = source_rows(catalog.project.paths, index, ["meta"], span=range(start, start + len(rows)))
                withheld = np.concatenate([outcomes.are_withheld(source, own, it["meta"]) for _, own, it in batches])[
                    places
                ]
            else:
                withheld = outcomes.are_withheld(source, rows[places], pa.nulls(len(places)))
            places = places[~withheld]
            yield part, start + places, draw(rows["id"][places], seed, "inspect")


def _documents(catalog: Catalog, index: SourceIndex, part: str, rows: Ints) -> Iterator[dict[str, Any]]:
    """These ascending rows of the source, which lie in one part. `text` is `None` where `tidy` has freed it."""
    if not len(rows):
        return
    source, first, table = index.source, index.parts[part].start, catalog.part(index.source, part)
    origins, text = Origins(cleaning_of(catalog.project, source)), ["text"] * texts_file(table).exists()
    causes = _causes(catalog, index, part, rows)
    for group, measures in with_measures(table, measures_of(table).names, range(rows[0] - first, rows[-1] - first + 1)):
        own = np.arange(first + group.rows.start, first + group.rows.stop)
        if not (wanted := among(own, rows)).any():
            continue
        batch = joined(group.read([*CATALOGUED["clean"], *text]), measures).filter(wanted)
        urls = origins.masked(origins.urls(batch["meta"]))
        for place, row in enumerate(own[wanted].tolist()):
            fate = asdict(catalog.fate(source, row, batch.slice(place, 1)))
            shown = catalog.masked(source, batch["text"][place].as_py()) if text else None
            del fate["kept"], fate["shards"]
            yield fate.pop("document") | {"url": urls[place].as_py()} | fate | {"cause": causes.get(row), "text": shown}


def _causes(catalog: Catalog, index: SourceIndex, part: str, rows: Ints) -> dict[int, str]:
    """What is wrong with those of the rows that are bad records. `extract` has saved a line for each, in order."""
    saved = catalog.project.job("extract", source=index.source, part=part).file("bad_records")
    if not saved.exists():
        return {}
    wanted, bad = set(rows.tolist()), _bad_rows(catalog.outcomes, index, part)
    with open_checked(saved) as lines:
        return {row: orjson.loads(line)["why"] for row, line in zip(bad, lines, strict=False) if row in wanted}


def _bad_rows(outcomes: Outcomes, index: SourceIndex, part: str) -> Iterator[int]:
    for start, rows in index.chunks(index.parts[part]):
        is_bad = outcomes.of(index.source, start, rows).verdicts == outcomes.reasons.index(BAD)
        yield from (start + np.flatnonzero(is_bad)).tolist()
