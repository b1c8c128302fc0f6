"""The names of the fields in `meta`, which the cards list so that nobody publishes one unawares."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

import msgspec

from corpusmill.engine.job import Job
from corpusmill.outputs.common.facts import DocumentFacts

#: Of each source. Records that use data as names would have no end of them.
MOST_FIELDS = 100
_NAME_CHARS = 80
_fields_of = msgspec.json.Decoder(dict[str, msgspec.Raw]).decode


class MetaFields:
    """The first names in alphabetical order, for each source."""

    def __init__(self) -> None:
        self._names: defaultdict[str, set[str]] = defaultdict(set)

    def add(self, sources: Iterable[str], metas: Iterable[str]) -> None:
        """Enter some documents, each with its `meta` as JSON."""
        found: defaultdict[str, set[str]] = defaultdict(set)
        for source, meta in zip(sources, metas, strict=True):
            found[source].update(_fields_of(meta))
        self.update(found)

    def update(self, by_source: Mapping[str, Iterable[str]]) -> None:
        for source, names in by_source.items():
            known = self._names[source].union(name[:_NAME_CHARS] for name in names)
            self._names[source] = set(sorted(known)[:MOST_FIELDS])

    def by_source(self) -> dict[str, list[str]]:
        return {source: sorted(names) for source, names in sorted(self._names.items())}


def meta_figures(jobs: Iterable[Job]) -> dict[str, Any]:
    """The fields of `meta` in all of these shards, unless one of them has recorded none."""
    fields = MetaFields()
    for job in jobs:
        if (recorded := job.facts(DocumentFacts).meta_fields) is None:
            return {}
        fields.update(recorded)
    return {"meta_fields": fields.by_source()}
