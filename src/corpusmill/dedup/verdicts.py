"""Writing the final verdicts, and summing them up."""

from collections import Counter
from pathlib import Path

from corpusmill.clean.facts import Excerpt
from corpusmill.clean.judge import book
from corpusmill.clean.samples import Sampler
from corpusmill.corpus.index import KEPT
from corpusmill.corpus.spill import pairs
from corpusmill.dedup.corpus import ALREADY_USED, CONTAMINATED, REASONS, Corpus
from corpusmill.dedup.facts import Cluster
from corpusmill.dedup.matches import matches_in
from corpusmill.dedup.removals import Removals
from corpusmill.engine.accounts import Account

CLUSTERS_SHOWN = 10


class Verdicts:
    """Takes the sources in the order of the corpus."""

    def __init__(self, corpus: Corpus, removals: Removals) -> None:
        self._corpus, self._removals = corpus, removals
        #: Contaminated documents by the number of the evaluation file.
        self.overlaps = Counter[int]()
        self.samples: dict[str, dict[str, list[Excerpt]]] = {}

    def write(self, source: str, verdicts_file: Path, duplicates_file: Path, account: Account) -> None:
        corpus, sampler, first = self._corpus, Sampler(), self._corpus.starts[source]
        with verdicts_file.open("wb") as verdicts, duplicates_file.open("wb") as duplicates:
            for start, rows, hits in corpus.chunks(source):
                arrived = (rows["verdict"] == KEPT) | (rows["verdict"] == CONTAMINATED)
                removed = self._removals.before(start + len(rows))
                rows["verdict"][removed["row"] - start] = removed["verdict"]
                copies = removed[removed["verdict"] != ALREADY_USED]
                verdicts.write(rows["verdict"].tobytes())
                duplicates.write(pairs(copies["row"] - first, copies["other"]).tobytes())
                book(account, rows[arrived], corpus.reasons)
                self.overlaps.update(hits["file"].tolist())
                sampler.offer(start - first, rows)
        self.samples[source] = sampler.samples(corpus.indexes[source].files, corpus.reasons, REASONS)
        self._add_matches(source, self.samples[source].get(REASONS[CONTAMINATED], []))

    def _add_matches(self, source: str, samples: list[Excerpt]) -> None:
        by_id = {sample.id: sample for sample in samples}
        for part in self._corpus.indexes[source].parts if samples else ():
            for matched in matches_in(self._corpus.paths, source, part):
                if sample := by_id.pop(matched.id, None):
                    sample.match = matched.match

    def largest_clusters(self) -> list[Cluster]:
        """The largest clusters, once every source is written."""
        clusters = self._removals.largest_clusters(CLUSTERS_SHOWN)
        shown = self._corpus.excerpts({row for first, _, copy in clusters for row in (first, copy)})
        return [Cluster(copies + 1, shown[first], shown[copy]) for first, copies, copy in clusters]
