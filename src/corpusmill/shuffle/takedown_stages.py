"""Takedowns: `lookup` finds the listed documents in each part, and `remove` their copies and their shards.

No shard needs them. Its key holds only what it loses, so the other shards stay current.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from corpusmill.base.facts import as_json
from corpusmill.base.hashes import fingerprint
from corpusmill.base.units import BASE_MB, MB
from corpusmill.corpus.earlier import earlier_runs
from corpusmill.corpus.mix import RemoveFacts
from corpusmill.dedup.stages import deduplicated
from corpusmill.engine.accounts import total
from corpusmill.engine.files import File, Kind, further
from corpusmill.engine.job import Job
from corpusmill.engine.project import Project
from corpusmill.engine.stage import READS_NO_WORK_FILES, Cost, Hooks, Lifetime, Role, Stage
from corpusmill.reading.planned import EACH_PART, largest_text, part_mb
from corpusmill.shuffle.takedown_lists import copy_lists, entries_of, record_of, refuse_forgotten_lists, url_field

#: The memory that an entry takes, with the documents that it names.
_ENTRY_BYTES = 3000


def _lists(job: Job) -> list[Path]:
    return [Path(name).expanduser() for name in job.config.remove]


def _entries_key(job: Job) -> dict[str, Any]:
    return {"entries": job.project.remember("hash of entries", lambda: fingerprint(entries_of(job.project)))}


def _entries_mb(job: Job) -> float:
    return BASE_MB + 50 + _ENTRY_BYTES * len(entries_of(job.project)) / MB


def _lookup_key(job: Job) -> dict[str, Any]:
    return _entries_key(job) | {"url_field": url_field(job.project, job.source), "signs_ngram": job.config.dedup.ngram}


LOOKUP = Stage(
    "lookup",
    Lifetime.MIX,
    each=EACH_PART,
    when="remove",
    writes={
        "listed": "work/lookup/{source}/{part}.listed",
        "signatures": further("work/lookup/{source}/{part}.signatures"),
    },
    needs=lambda job: [job.of("clean")],
    user_files=_lists,
    key=_lookup_key,
    revision=2,
    libraries=["regex"],
    # It signs the listed documents, of which one may be the part's largest.
    cost=Cost(
        lambda job: _entries_mb(job) + 5 * largest_text(job)[0], lambda job: 1 + part_mb(job) / 500, can_spill=False
    ),
)


def _remove_key(job: Job) -> dict[str, Any]:
    # The stamps change whenever an earlier folder may have removed other documents.
    earlier = [run.job("remove").ledger.stamp for run in earlier_runs(job.project) if run.config.remove]
    return _entries_key(job) | ({"earlier_takedowns": earlier} if job.config.extends else {})


def _remove_minutes(job: Job) -> float:
    # It looks the entries up in the earlier folders itself.
    earlier = sum(deduplicated(run.job("remove")).read.documents for run in earlier_runs(job.project))
    return 1 + deduplicated(job).read.documents / 5e6 + earlier / 2e6


def _report(project: Project, jobs: Sequence[Job]) -> dict[str, Any]:
    facts, accounts = jobs[0].facts(RemoveFacts), jobs[0].ledger.accounts
    removed = total(tally for account in accounts.values() for tally in account.dropped.values())
    figures = {
        "entries": facts.entries,
        "documents": removed.documents,
        "shards": list(facts.shards),
        "unmatched_count": facts.unmatched_count,
        "unmatched": facts.unmatched,
    }
    return {"remove": figures | as_json(record_of(project))}


REMOVE = Stage(
    "remove",
    Lifetime.MIX,
    when="remove",
    role=Role.GOAL | Role.CHECKPOINT | Role.REVISES_KEYS,
    writes={
        "ids": "work/remove/documents.ids",
        # By these two, a folder that extends this one knows near copies of the removed documents.
        "signatures": further("work/remove/documents.signatures"),
        "marks": further("work/remove/documents.marks"),
        # Which entries have taken which texts in any run, and the lists as they were when this one started.
        "record": File("work/takedowns.json", Kind.RECORD),
        "lists": File("work/lists.json", Kind.RECORD),
    },
    needs=lambda job: [*job.project.jobs("lookup"), job.of("layout").awaited()],
    user_files=_lists,
    key=_remove_key,
    revision=2,
    cost=Cost(_entries_mb, _remove_minutes, can_spill=False),
    work_files=READS_NO_WORK_FILES,
    preflight=refuse_forgotten_lists,
    report=_report,
    hooks=Hooks(prepare=copy_lists),
)
