"""The corpus before the shuffle, a document per line."""

from dataclasses import replace
from typing import Any

from corpusmill.base.units import BASE_MB, MB
from corpusmill.corpus.mix import removal_key, removals_of
from corpusmill.corpus.units import EACH_SOURCE
from corpusmill.dedup.stages import deduplicated
from corpusmill.engine.accounts import Tally, total
from corpusmill.engine.job import Job, checked
from corpusmill.engine.stage import READS_NO_WORK_FILES, Cost, Growth, Lifetime, Stage
from corpusmill.outputs.common.declaring import options_key

_COST = Cost(minutes=lambda job: 1 + deduplicated(job).kept.bytes / MB / 500, grows_with=Growth.CORPUS)


def _check(job: Job) -> None:
    from corpusmill.outputs.text.lines import check_lines

    removed = removals_of(job.project).sources
    gone = removed.get(job.source, Tally()) if job.wildcards else total(removed.values())
    check_lines(job.file(), deduplicated(job).kept.documents - gone.documents)


def _source_key(job: Job) -> dict[str, Any]:
    removed = removals_of(job.project).sources.get(job.source)
    return options_key(job, without=["names", "dataset"]) | removal_key(removed)


JOIN_SOURCE = Stage(
    "join_source",
    Lifetime.OUTPUT,
    each=EACH_SOURCE,
    when="outputs.text.joined",
    writes={"lines": "text/joined/sources/{source}.txt"},
    needs=lambda job: [job.of("dedup")],
    key=_source_key,
    # No ledger before `layout` knows the largest document, so this allows for one of 50 MB.
    cost=replace(_COST, memory_mb=lambda job: BASE_MB + min(200, 4 * deduplicated(job).read.bytes / MB)),
    verify=_check,
)

JOIN_CORPUS = Stage(
    "join_corpus",
    Lifetime.OUTPUT,
    when="outputs.text.joined",
    writes={"lines": "text/joined/corpus.txt"},
    needs=lambda job: checked(job.project.jobs("join_source")),
    key=lambda job: {"order": list(job.config.sources)},
    cost=_COST,
    work_files=READS_NO_WORK_FILES,
    verify=_check,
)

STAGES = [JOIN_SOURCE, JOIN_CORPUS]
