"""Find all copies of the listed documents, and say what each shard loses. The layout stays as it is."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from corpusmill.base.errors import UserError
from corpusmill.base.messages import printable
from corpusmill.corpus.accounts import Account, Tally
from corpusmill.corpus.arrays import read_records
from corpusmill.corpus.draws import TRAIN
from corpusmill.corpus.index import KEPT, SourceIndex
from corpusmill.dedup.corpus import ALREADY_USED
from corpusmill.dedup.facts import DedupFacts
from corpusmill.jobs.job import Job
from corpusmill.jobs.script import run
from corpusmill.shuffle.facts import REMOVED, RemoveFacts
from corpusmill.shuffle.takedown import GONE, LISTED, Takedown, by_shard
from corpusmill.stages.dedup import index_of
from corpusmill.stages.removal import RemoveStage, entries_of
from corpusmill.stages.shuffle import load_layout

UNMATCHED_IN_REPORT = 10_000


def main(job: Job) -> None:
    indexes = {source: index_of(job.project, source) for source in job.config.sources}
    listed = {source: listed_in(job, index) for source, index in indexes.items()}
    starts = job.project.ledger("dedup").facts(DedupFacts).starts
    rows = np.concatenate([starts[source] + found["row"] for source, found in listed.items()])
    takedown = Takedown(job.paths, indexes, starts, rows)

    sources = write_ids(job, takedown)
    shards, train_bytes = take_from_shards(job, takedown)
    if not job.project.layout().without(shards, train_bytes).splits["train"].documents:
        raise UserError(f"The lists {', '.join(job.config.remove)} take every training document. Check their entries.")

    entries = entries_of(job.project)
    unmatched = review_entries(job, entries, listed)
    job.record(RemoveFacts(shards, sources, train_bytes, len(entries), len(unmatched), unmatched[:UNMATCHED_IN_REPORT]))
    print(f"{len(entries):,} entries take {sum(it.documents for it in shards.values()):,} copies from the shards")


def listed_in(job: Job, index: SourceIndex) -> NDArray[np.void]:
    """`LISTED`, with the rows of the whole source."""
    found = [read_records(job.paths.listed(index.source, part), LISTED).copy() for part in index.parts]
    for records, span in zip(found, index.parts.values(), strict=True):
        records["row"] += span.start
    return np.concatenate(found)


def write_ids(job: Job, takedown: Takedown) -> dict[str, Tally]:
    """Returns what dedup had kept of them, by source."""
    sources, used = defaultdict[str, Tally](Tally), 0
    with job.output(job.paths.removed).open("wb") as file:
        for source in job.config.sources:
            for rows in takedown.rows(source):
                file.write(rows[["id", "verdict"]].astype(GONE).tobytes())
                if len(kept := rows[rows["verdict"] == KEPT]):
                    sources[source] += Tally.of(kept["id"], kept["bytes"])
                used += int(np.count_nonzero(rows["verdict"] == ALREADY_USED))
    if job.config.extends and used:
        job.warn(
            f"{used:,} documents to remove are in {job.config.extends} or a folder that it extends, which this run "
            "only reads. Name the lists under `remove` in the config of that folder too, and run it again."
        )
    return dict(sources)


def take_from_shards(job: Job, takedown: Takedown) -> tuple[dict[str, Tally], dict[str, int]]:
    """Fills the accounts. Returns the loss of each shard, and that of each source's training text."""
    layout, shards, train_bytes = load_layout(job.project), defaultdict[int, Tally](Tally), Counter[str]()
    for source, chosen in job.project.ledger("layout").accounts.items():
        account = job.account(source)
        account.add(Account(chosen.kept, chosen.kept, {}, chosen.repeated))
        for picks in takedown.picks(source, layout.mixture):
            if picks.copy:
                account.repeated -= picks.tally
            else:
                account.kept -= picks.tally
                account.drop(REMOVED, picks.tally)
            train_bytes[source] += picks.only(TRAIN).tally.bytes
            for number, tally in by_shard(layout, picks):
                shards[number] += tally
    return {name: shards[number] for number, name in enumerate(layout.names) if number in shards}, dict(train_bytes)


def review_entries(job: Job, entries: Sequence[str], listed: dict[str, NDArray[np.void]]) -> list[str]:
    """Returns those that matched nothing."""
    sources = Counter(entry for found in listed.values() for entry in set(found["entry"].tolist()))
    unmatched = [printable(entry) for number, entry in enumerate(entries) if number not in sources]
    for entry in unmatched:
        print(f"no match: {entry}")
    if not entries:
        job.warn(f"{', '.join(job.config.remove)} has no entry, so `remove` takes nothing out.")
    if unmatched:
        job.warn(
            f"{len(unmatched):,} of the {len(entries):,} entries under `remove` match no document, such as "
            f"{unmatched[0][:200]}. The report lists them. A line holds one id or URL, and nothing else."
        )
    if shared := sum(count > 1 and "." not in entries[number] for number, count in sources.items()):
        job.warn(
            f"{shared:,} ids under `remove` match in several sources, and took a document from each. To mean one "
            "source, write `SOURCE:ID`."
        )
    return unmatched


if __name__ == "__main__":
    run(RemoveStage(), main)
