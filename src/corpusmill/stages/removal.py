"""Takedowns: `lookup` finds the listed documents in each part, and `remove` their copies and their shards.

No job `needs` them. A shard's key holds only what that shard loses, so the other shards stay current.
"""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec
import orjson

from corpusmill.base.errors import UserError
from corpusmill.base.facts import as_json
from corpusmill.base.hashes import fingerprint
from corpusmill.base.integrity import DamagedFile
from corpusmill.base.paths import JobId
from corpusmill.base.units import BASE_MB, MB
from corpusmill.corpus.accounts import total
from corpusmill.jobs.history import fits_its_ancestry
from corpusmill.jobs.ledger import Ledger
from corpusmill.jobs.project import Project
from corpusmill.jobs.stage import Stage
from corpusmill.shuffle.facts import RemoveFacts
from corpusmill.shuffle.listed import is_our_id, read_lists
from corpusmill.shuffle.takedown_record import UNKNOWN, Lists, Record, Taken, entry_keys
from corpusmill.stages.clean import declared, part_mb
from corpusmill.stages.dedup import index_of
from corpusmill.stages.earlier import earlier_runs, takedown_stamps
from corpusmill.stages.extract import largest_text
from corpusmill.steps.blocklist import Blocklist

if TYPE_CHECKING:
    from corpusmill.shuffle.matching import Matcher

#: The memory that an entry takes, with the documents that it names.
_ENTRY_BYTES = 3000


def _lists(project: Project) -> list[Path]:
    return [Path(name).expanduser() for name in project.config.remove]


def lists_of(project: Project) -> Lists:
    """The jobs of a run read the copy that it made at its start, so that they all see the same entries."""

    def read() -> Lists:
        if not (project.is_in_run and project.paths.lists.exists()):
            return read_lists(project.config.remove)
        return dict(orjson.loads(project.paths.lists.read_bytes()))

    return project.remember("lists to remove", read)


def entries_of(project: Project) -> list[str]:
    """Of all lists, each once and in sorted order."""
    return project.remember("entries to remove", lambda: sorted(set().union(*lists_of(project).values())))


def url_field(project: Project, source: str) -> str:
    return str(declared(project, source).step(Blocklist).settings.url_field)


def matcher_for(entries: Sequence[str], project: Project, source: str) -> "Matcher":
    from corpusmill.shuffle.matching import Matcher

    return Matcher(entries, source, project.config.sources[source].id_field, url_field(project, source))


def puts_all_back(project: Project) -> bool:
    return "remove" in project.config.model_fields_set and not project.config.remove


def record_of(project: Project) -> Record:
    """What the folder's takedowns have taken. Where `work/` has lost that, the report has it too."""
    paths, damage = project.paths, None
    try:
        return Record.read(paths.takedowns)
    except FileNotFoundError:
        pass
    except DamagedFile as error:
        damage = error
    with suppress(FileNotFoundError, KeyError, ValueError):
        return msgspec.convert(orjson.loads(paths.report.read_bytes())["remove"], Record)
    if fits_its_ancestry(project, JobId(RemoveStage.name)):
        return _record_from_index(project)
    if damage:
        raise damage
    return Record({}, [])


def _record_from_index(project: Project) -> Record:
    """For a folder that has none. Which entry took which text is not known."""
    from corpusmill.shuffle.takedown import removed_ids, text_lines

    removed, texts = removed_ids(project.paths.removed, dropped_too=True), set()
    for source in project.ledger("dedup").accounts:
        for _, rows in index_of(project, source).chunks():
            texts.update(text_lines(rows[removed.holds(rows["id"])]))
    ids: Iterable[str] = ()
    with suppress(UserError):  # The lists of an earlier folder may lie elsewhere.
        if project.ledger(RemoveStage.name).settings.values["entries"] == fingerprint(entries_of(project)):
            ids = filter(is_our_id, entries_of(project))
    return Record.of([Taken((UNKNOWN, *sorted(entry_keys(ids))), tuple(sorted(texts)))], {})


class _RemovalStage(Stage):
    revision = 2
    outgrows_memory = True

    @property
    def switch(self) -> str:
        return "remove"

    def is_on(self, project: Project) -> bool:
        return bool(project.config.remove)

    def user_files(self, project: Project, job: JobId) -> Sequence[Path]:
        return _lists(project)

    def settings(self, project: Project, job: JobId) -> Any:
        return {"entries": project.remember("hash of entries", lambda: fingerprint(entries_of(project)))}

    def memory_mb(self, project: Project, job: JobId) -> float:
        return BASE_MB + 50 + _ENTRY_BYTES * len(entries_of(project)) / MB


class LookupStage(_RemovalStage):
    name = "lookup"
    wildcards = ("source", "part")
    libraries = ("regex",)

    def needs(self, project: Project, job: JobId) -> Sequence[JobId]:
        return [JobId("clean", job.names)]

    def settings(self, project: Project, job: JobId) -> Any:
        own = {"url_field": url_field(project, job.names[0]), "signs_ngram": project.config.dedup.ngram}
        return super().settings(project, job) | own

    def memory_mb(self, project: Project, job: JobId) -> float:
        """It signs the listed documents, of which one may be the part's largest."""
        return super().memory_mb(project, job) + 5 * largest_text(project, *job.names)[0]

    def minutes(self, project: Project, job: JobId) -> float:
        return 1 + part_mb(project, *job.names) / 500


class RemoveStage(_RemovalStage):
    name = "remove"
    reads_work_files = False

    def check(self, project: Project) -> None:
        lists, root = lists_of(project), project.paths.root
        # Finding out what a folder without a record has taken costs a pass over its index.
        if puts_all_back(project) or (
            lists and not project.paths.takedowns.exists() and project.paths.removed.exists()
        ):
            return
        record = record_of(project)
        if forgotten := record.forgotten_lists(lists):
            raise UserError(
                f"The list {forgotten[0]} took documents out of {root}, and `remove` no longer names it, so they would "
                "be back. Name it again. To put documents back on purpose, delete their lines from it, or set "
                "`remove: []` to put them all back."
            )
        if record.taken and not lists:
            raise UserError(
                f"A takedown took documents out of {root}, and the config has no `remove`, so they would be back. Name "
                "its lists again, or set `remove: []` to put them back on purpose."
            )

    def prepare(self, project: Project) -> None:
        paths, lists = project.paths, lists_of(project)
        if lists:
            record_of(project).standing(lists).write(paths.takedowns)
            paths.lists.write_bytes(orjson.dumps(lists))
        else:
            paths.takedowns.unlink(missing_ok=True)
            paths.lists.unlink(missing_ok=True)

    def settings(self, project: Project, job: JobId) -> Any:
        earlier = {"earlier_takedowns": takedown_stamps(project)} if project.config.extends else {}
        return super().settings(project, job) | earlier

    def targets(self, project: Project) -> Sequence[JobId]:
        project.removals()  # A checkpoint joins Snakemake's graph only by being waited for.
        return [JobId(self.name)] if self.is_on(project) else []

    def needs(self, project: Project, job: JobId) -> Sequence[JobId]:
        return [JobId("layout"), *project.each_part(LookupStage.name)]

    def minutes(self, project: Project, job: JobId) -> float:
        def documents(run: Project) -> int:
            return sum(account.read.documents for account in run.ledger("dedup").accounts.values())

        # It looks the entries up in the earlier folders itself.
        return 1 + documents(project) / 5e6 + sum(map(documents, earlier_runs(project))) / 2e6

    def report(self, project: Project, ledgers: Sequence[Ledger]) -> Mapping[str, Any]:
        facts, accounts = ledgers[0].facts(RemoveFacts), ledgers[0].accounts
        removed = total(tally for account in accounts.values() for tally in account.dropped.values())
        return {
            "remove": {
                "entries": facts.entries,
                "documents": removed.documents,
                "shards": list(facts.shards),
                "unmatched_count": facts.unmatched_count,
                "unmatched": facts.unmatched,
                **as_json(record_of(project)),
            }
        }
