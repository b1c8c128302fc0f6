"""Count the shards' documents by source, split, language and domain. No text is read."""

from collections import Counter
from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from corpusmill.base.units import MB
from corpusmill.clean.sources import cleaning_of
from corpusmill.clean.steps.language import Language
from corpusmill.clean.steps.measures.language_column import Languages
from corpusmill.corpus.draws import TRAIN
from corpusmill.corpus.index import CHUNK_ROWS, KEPT, IndexRows, SourceIndex
from corpusmill.corpus.mix import SPLITS
from corpusmill.dedup.indexes import index_of
from corpusmill.engine.running import RunningJob
from corpusmill.fates.domains import DomainCounts
from corpusmill.fates.facts import Amount, SourceSurvey, SurveyFacts
from corpusmill.fates.origins import Origins, domains_of
from corpusmill.fates.outcomes import Outcomes
from corpusmill.fates.stages import records_read
from corpusmill.fates.tables import source_rows


def main(job: RunningJob) -> None:
    outcomes, domains = Outcomes(job.project), DomainCounts(job.scratch, records_read(job), 20 * MB)
    sources = {source: survey(job, source, outcomes, domains) for source in job.config.sources}
    job.record(SurveyFacts(sources, domains.summary()))


def short_batches(job: RunningJob, index: SourceIndex) -> Iterator[tuple[int, IndexRows, pa.RecordBatch]]:
    """The rows of a source, a chunk at most. Without `meta` they are so small that a batch would hold a million."""
    for start in range(0, index.count, CHUNK_ROWS):
        yield from source_rows(job.paths, index, ["meta"], ["language"], range(start, start + CHUNK_ROWS))


def survey(job: RunningJob, source: str, outcomes: Outcomes, domains: DomainCounts) -> SourceSurvey:
    cleaning, index = cleaning_of(job.project, source), index_of(job.project, source)
    origins, languages, days = Origins(cleaning), Counter[str](), list[str]()
    documents, sizes = np.zeros((2, len(SPLITS)), np.int64)
    for start, rows, batch in short_batches(job, index):
        outcome = outcomes.of(source, start, rows)
        is_kept = outcome.verdicts == KEPT
        copies = np.where(outcome.splits == TRAIN, outcome.times[-1], is_kept)
        documents += np.bincount(outcome.splits, copies, len(SPLITS)).astype(np.int64)
        sizes += np.bincount(outcome.splits, copies * rows["bytes"], len(SPLITS)).astype(np.int64)
        if "language" in batch.schema.names:
            languages += Languages.of(batch["language"]).counts(outcome.times[-1] * rows["bytes"])
        urls, their_days = origins.urls_and_days(batch["meta"].filter(is_kept))
        if urls.null_count < len(urls):
            domains.add(origins.masked(domains_of(urls)), rows["bytes"][is_kept])
        days = sorted([*days[:1], *days[-1:], *their_days])
    splits = dict(zip(SPLITS, map(Amount, documents.tolist(), sizes.tolist()), strict=True))
    return SourceSurvey(splits, cleaning.step(Language).as_stated(languages), (days[0], days[-1]) if days else None)
