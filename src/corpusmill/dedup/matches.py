"""What each contaminated document shares with which evaluation record."""

from collections.abc import Collection, Iterable, Iterator
from itertools import islice
from pathlib import Path

import msgspec
import pyarrow as pa

from corpusmill.base.integrity import open_checked
from corpusmill.clean.facts import EXCERPT_CHARS, Match
from corpusmill.corpus.tables import TableWriter, row_groups
from corpusmill.dedup.evalfiles import Item
from corpusmill.engine.paths import Paths

_ITEMS = pa.schema([("place", pa.string()), ("record", pa.string())])
_ITEMS_IN_A_GROUP = 2000


class Matched(msgspec.Struct):
    """A line of what `overlap` writes."""

    #: In the part.
    row: int
    id: str
    match: Match


def write_items(items: Iterable[Item], path: Path) -> None:
    rows = ({"place": item.place, "record": "\n".join(item.fields)[:EXCERPT_CHARS]} for item in items)
    with TableWriter(path, _ITEMS) as writer:
        while some := list(islice(rows, _ITEMS_IN_A_GROUP)):
            writer.write_batch(pa.RecordBatch.from_pylist(some, _ITEMS))


def read_items(path: Path, numbers: Collection[int]) -> dict[int, tuple[str, str]]:
    """The place and the beginning of each."""
    found: dict[int, tuple[str, str]] = {}
    for group in row_groups(path) if numbers else ():
        if wanted := [number for number in numbers if number in group.rows]:
            rows = group.read().to_pylist()
            found |= {number: tuple(rows[number - group.rows.start].values()) for number in wanted}
    return found


def matches_in(paths: Paths, source: str, part: str) -> Iterator[Matched]:
    """What `overlap` recorded for a part, if anything, also of documents that a filter dropped."""
    if (path := paths.file("overlap", "matches", source=source, part=part)).exists():
        with open_checked(path) as lines:
            yield from map(msgspec.json.Decoder(Matched).decode, lines)
