"""Find all copies of the listed documents, and say what each shard loses. The layout stays as it is."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from corpusmill.base.addresses import is_http
from corpusmill.base.messages import printable
from corpusmill.base.text.numbers import Hashes
from corpusmill.base.units import number_of
from corpusmill.corpus.arrays import read_records
from corpusmill.corpus.draws import TRAIN
from corpusmill.corpus.earlier import earlier_runs
from corpusmill.corpus.index import KEPT, IndexRows, SourceIndex, text_marks
from corpusmill.corpus.mix import REMOVED, Exposure, RemoveFacts, kind_of, layout_of, phase_of
from corpusmill.corpus.parts import part_groups
from corpusmill.dedup.bands import similar_to
from corpusmill.dedup.corpus import ALREADY_USED
from corpusmill.dedup.facts import DedupFacts
from corpusmill.dedup.indexes import corpus_of, index_of, runs_with_signed_takedowns
from corpusmill.dedup.minhash import SIGNATURE, SignatureFiles, Signatures
from corpusmill.engine.accounts import Account, Tally
from corpusmill.engine.project import Project
from corpusmill.engine.running import RunningJob
from corpusmill.errors import UserError
from corpusmill.fates.tables import named_part
from corpusmill.shuffle.exposure import exposures
from corpusmill.shuffle.layout import load_layout, mixture_of
from corpusmill.shuffle.listed import is_our_id, marks_in, text_line
from corpusmill.shuffle.matching import matcher_for
from corpusmill.shuffle.takedown import GONE, LISTED, Copies, Takedown, by_shard
from corpusmill.shuffle.takedown_guard import guard_earlier_folder, refuse_returns
from corpusmill.shuffle.takedown_lists import entries_of, lists_of, record_of, url_field
from corpusmill.shuffle.takedown_record import TakedownRecord, entry_key, lacking, marks_of
from corpusmill.subsets.selection import selection_of

UNMATCHED_IN_REPORT = 10_000


class Listed:
    """The documents of one folder that the entries name. `found` has `LISTED` by source, with the source's rows."""

    def __init__(self, project: Project, found: dict[str, NDArray[np.void]]) -> None:
        self.project, self.found = project, found
        self._starts = project.job("dedup").facts(DedupFacts).starts
        self.rows = np.concatenate([self._starts[source] + some["row"] for source, some in found.items()])
        self.entries = np.concatenate([some["entry"] for some in found.values()])

    def takedown(self, marks: Collection[int]) -> Takedown:
        indexes = {source: index_of(self.project, source) for source in self.found}
        return Takedown(self.project.paths, indexes, self._starts, self.rows, marks)

    def named(self, takedown: Takedown, entries: Sequence[str]) -> list[tuple[str, str]]:
        """Each entry that matches, with the `text:` line of a document that it names."""
        lines = map(text_line, text_marks(takedown.at(self.rows)).tolist())
        return list(zip((entries[number] for number in self.entries.tolist()), lines, strict=True))


def main(job: RunningJob) -> None:
    project, entries = job.project, entries_of(job.project)
    own = Listed(project, {source: looked_up(job, index_of(project, source)) for source in job.config.sources})
    earlier = [search(run, entries) for run in earlier_runs(project)]

    copies = Copies(entries)
    theirs = [listed.takedown(copies.marks) for listed in earlier]
    for listed, found in zip(earlier, theirs, strict=True):
        copies.add(listed.named(found, entries), found)
    marks_in_earlier = copies.marks
    takedown = own.takedown(copies.marks)
    seeds, seed_marks = signatures_of_listed(job, own, takedown)
    if job.config.signed_sources:
        takedown = with_near_copies(job, takedown, seeds, seed_marks, copies)
    copies.add(named := own.named(takedown, entries), takedown)

    record = record_of(project).standing(lists_of(project))
    refuse_returns(job, record, takedown, copies.marks, misplaced(job, own, record, named))
    for listed, found in zip(earlier, theirs, strict=True):
        guard_earlier_folder(job, listed.project, found, copies.marks | marks_of(record.texts))
    job.warn(*near_copies_in_earlier(job, takedown.at(own.rows), copies, marks_in_earlier))
    sources = write_ids(job, takedown)
    write_signatures(job, takedown, seeds, seed_marks)
    shards, train_bytes = take_from_shards(job, takedown)
    for split, size in layout_of(project).without(shards, train_bytes).splits.items():
        if kind_of(split) == "train" and not size.documents:
            place = f" of phases.{phase_of(split)}" if phase_of(split) else ""
            lists = ", ".join(job.config.remove)
            raise UserError(f"The lists {lists} take every training document{place}. Check their entries.")
    unmatched = review_entries(job, entries, own, earlier)
    first_unmatched, lost = unmatched[:UNMATCHED_IN_REPORT], lost_exposures(job, takedown)
    job.record(RemoveFacts(shards, sources, train_bytes, len(entries), len(unmatched), first_unmatched, lost))
    record.updated(copies.taken(), lists_of(project)).write(job.file("record"))
    print(f"{len(entries):,} entries take {sum(it.documents for it in shards.values()):,} copies from the shards")
    print("These lines name their texts, wherever those lie:", *sorted(copies.texts), sep="\n")


def looked_up(job: RunningJob, index: SourceIndex) -> NDArray[np.void]:
    """What `lookup` found in a source, with the rows of the whole source."""
    found = [read_records(lookup.file(), LISTED).copy() for lookup in job.project.jobs("lookup", index.source)]
    for records, span in zip(found, index.parts.values(), strict=True):
        records["row"] += span.start
    return np.concatenate(found)


def search(run: Project, entries: Sequence[str]) -> Listed:
    """Look the entries up in an earlier folder, which may have been tidied."""
    found = {}
    for source in run.config.sources:
        index, matcher, matches = index_of(run, source), matcher_for(entries, run, source), []
        for part, span in index.parts.items():
            for group in part_groups(named_part(run.paths, source, part)):
                start = span.start + group.rows.start
                batch, rows = group.read(["id", "title", "meta"]), index.rows(start, len(group.rows))
                matches += [(start + place, entry) for place, entry in matcher.matches(batch, rows)]
        found[source] = np.array(matches, LISTED)
    return Listed(run, found)


def near_copies_in_earlier(job: RunningJob, listed: IndexRows, copies: Copies, marks: Collection[int]) -> Iterator[str]:
    """A warning of the listed documents that gave way to one in an earlier folder, which no entry names there."""
    used = listed["wording"][listed["verdict"] == ALREADY_USED, 0].tolist() if job.config.extends else []
    if count := len(copies.apart_from(used, marks)):
        yield (
            f"{number_of(count, 'document to remove has', 'documents to remove have')} a copy in {job.config.extends} "
            "or a folder that it extends, which this run only reads. List those copies too, and run that folder again "
            "with the lists."
        )


def signatures_of_listed(job: RunningJob, own: Listed, takedown: Takedown) -> tuple[Signatures, Hashes]:
    """The signatures of the listed documents, with a mark for each."""
    files = [lookup.file("signatures") for lookup in job.project.jobs("lookup")]
    if not all(map(Path.exists, files)):
        raise UserError("The listed documents have no signatures. Run again with `--forcerun lookup`.")
    signatures = np.concatenate([read_records(file, SIGNATURE) for file in files])
    return signatures, takedown.at(np.unique(own.rows))["wording"][:, 0]


def with_near_copies(job: RunningJob, takedown: Takedown, seeds: Signatures, marks: Hashes, copies: Copies) -> Takedown:
    """The takedown with the near copies that `dedup` never compared: filtered ones, and those of earlier folders."""
    for earlier in runs_with_signed_takedowns(job.project):
        theirs = read_records(earlier.job("remove").file("marks"), marks.dtype)
        wanted = np.isin(theirs, np.fromiter(copies.marks, np.uint64))
        seeds = np.concatenate([seeds, read_records(earlier.job("remove").file("signatures"), SIGNATURE)[wanted]])
        marks = np.concatenate([marks, theirs[wanted]])
    near = similar_to(seeds, corpus_of(job.project), job.config.dedup.threshold)
    takedown = takedown.widened(near["row"], ())
    copies.link(np.column_stack([marks[near["other"]], takedown.at(near["row"])["wording"][:, 0]]).tolist())
    return takedown


def misplaced(
    job: RunningJob, own: Listed, record: TakedownRecord, named: Sequence[tuple[str, str]]
) -> list[tuple[str, str]]:
    """Those of `named` that are ids of places, at which another text lies than the one that they took."""
    by_place = [not job.config.sources[source].id_field for source, some in own.found.items() for _ in some]
    earlier = record.texts_by_entry()
    return [
        (entry, line)
        for (entry, line), is_by_place in zip(named, by_place, strict=True)
        if is_by_place and is_our_id(entry) and (texts := earlier.get(entry_key(entry)))
        if lacking([line], marks_of(text for some in texts for text in some))
    ]


def write_signatures(job: RunningJob, takedown: Takedown, seeds: Signatures, marks: Hashes) -> None:
    """Those of the listed documents, and of the copies that `minhash` has signed."""
    if signed := job.config.signed_sources:
        corpus = corpus_of(job.project)
        rows = takedown.numbers[takedown.numbers < corpus.starts[signed[-1]] + corpus.indexes[signed[-1]].count]
        seeds = np.concatenate([seeds, SignatureFiles(corpus).take(rows)])
        marks = np.concatenate([marks, takedown.at(rows)["wording"][:, 0]])
    marks, first = np.unique(marks, return_index=True)
    marks.tofile(job.output("marks"))
    seeds[first].tofile(job.output("signatures"))


def write_ids(job: RunningJob, takedown: Takedown) -> dict[str, Tally]:
    """Write the ids that go. Returns what dedup had kept of them, by source."""
    sources = defaultdict[str, Tally](Tally)
    with job.output().open("wb") as file:
        for source in job.config.sources:
            for rows in takedown.rows(source):
                file.write(rows[["id", "verdict"]].astype(GONE).tobytes())
                if len(kept := rows[rows["verdict"] == KEPT]):
                    sources[source] += Tally.of(kept["id"], kept["bytes"])
    return dict(sources)


def take_from_shards(job: RunningJob, takedown: Takedown) -> tuple[dict[str, Tally], dict[str, int]]:
    """Fill the accounts. Returns the loss of each shard, and that of each source's training text."""
    layout, shards, train_bytes = load_layout(job.project), defaultdict[int, Tally](Tally), Counter[str]()
    for source, chosen in job.project.job("layout").ledger.accounts.items():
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


def lost_exposures(job: RunningJob, takedown: Takedown) -> dict[str, Exposure]:
    mixture, lost = mixture_of(job.project), dict[str, Exposure]()
    for source in job.config.sources:
        lost |= exposures(mixture, selection_of(job.project, source), takedown.chunks(source))
    return lost


def review_entries(job: RunningJob, entries: Sequence[str], own: Listed, earlier: Sequence[Listed]) -> list[str]:
    """Warn of doubtful entries, and return those that matched nothing. A `text:` line may outlast its text."""
    sources = Counter(entry for found in own.found.values() for entry in set(found["entry"].tolist()))
    matched = set(sources).union(*(listed.entries.tolist() for listed in earlier))
    unmatched = [printable(it) for number, it in enumerate(entries) if number not in matched and not marks_in(it)]
    require_addresses(job, unmatched)
    for entry in unmatched:
        print(f"no match: {entry}")
    if not entries:
        job.warn(f"{', '.join(job.config.remove)} has no entry, so `remove` takes nothing out.")
    if unmatched:
        job.warn(
            f"{len(unmatched):,} of the {len(entries):,} entries under `remove` match no document, such as "
            f"{unmatched[0][:200]}. The report lists them. A line holds one id, URL or `text:` hash. "
            "Keep the line of a document that has left the input: without it, the text may return."
        )
    in_several = (entries[number] for number, count in sources.items() if count > 1)
    if shared := sum("." not in entry and not marks_in(entry) for entry in in_several):
        job.warn(
            f"{number_of(shared, 'id')} under `remove` matched in several sources, and took a document from each. To "
            "mean one source, write `SOURCE:ID`."
        )
    return unmatched


def require_addresses(job: RunningJob, unmatched: Sequence[str]) -> None:
    """Stop if a URL matches nothing where `keep_fields` may have hidden its page."""
    url = next(filter(is_http, unmatched), None)
    for name, source in job.config.sources.items() if url else ():
        if source.hides_addresses(field := url_field(job.project, name)) and source.hides_addresses("url"):
            raise UserError(
                f"{url} under `remove` matches no document, but sources.{name}.keep_fields leaves out {field!r}, so it "
                "cannot be looked up there. Add that field, or list the page by its id."
            )
