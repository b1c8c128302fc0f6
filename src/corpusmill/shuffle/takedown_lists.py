"""The lists under `remove` in a project, and the record of what they have taken."""

from collections.abc import Iterable
from contextlib import suppress

import msgspec
import orjson

from corpusmill.base.hashes import fingerprint
from corpusmill.base.integrity import DamagedFile
from corpusmill.clean.sources import cleaning_of
from corpusmill.clean.steps.blocklist import Blocklist
from corpusmill.engine.project import Project
from corpusmill.engine.records import fits_its_ancestry
from corpusmill.errors import UserError
from corpusmill.shuffle.listed import is_our_id, read_lists
from corpusmill.shuffle.takedown_record import UNKNOWN, Lists, TakedownRecord, Taken, entry_keys


def lists_of(project: Project) -> Lists:
    """The lists' entries. The jobs of a run read the copy that it made at its start, so that all see the same."""

    def read() -> Lists:
        copy = project.job("remove").file("lists")
        if project.is_in_run and copy.exists():
            return dict(orjson.loads(copy.read_bytes()))
        return read_lists(project.config.remove)

    return project.remember("lists to remove", read)


def entries_of(project: Project) -> list[str]:
    """The entries of all lists, each once and in sorted order."""
    return project.remember("entries to remove", lambda: sorted(set().union(*lists_of(project).values())))


def url_field(project: Project, source: str) -> str:
    return str(cleaning_of(project, source).step(Blocklist).settings.url_field)


def puts_all_back(project: Project) -> bool:
    return "remove" in project.config.model_fields_set and not project.config.remove


def record_of(project: Project) -> TakedownRecord:
    """What the folder's takedowns have taken. Where `work/` has lost that, the report has it too."""
    removal, damage = project.job("remove"), None
    try:
        return TakedownRecord.read(removal.file("record"))
    except FileNotFoundError:
        pass
    except DamagedFile as error:
        damage = error
    with suppress(FileNotFoundError, KeyError, ValueError):
        return msgspec.convert(orjson.loads(project.paths.report.read_bytes())["remove"], TakedownRecord)
    if fits_its_ancestry(project, removal.id):
        return _record_from_index(project)
    if damage:
        raise damage
    return TakedownRecord({}, [])


def _record_from_index(project: Project) -> TakedownRecord:
    """The record for a folder that has none. Which entry took which text is not known."""
    from corpusmill.dedup.indexes import index_of
    from corpusmill.shuffle.takedown import removed_ids, text_lines

    removed, texts = removed_ids(project.paths, dropped_too=True), set()
    for source in project.job("dedup").ledger.accounts:
        for _, rows in index_of(project, source).chunks():
            texts.update(text_lines(rows[removed.holds(rows["id"])]))
    ids: Iterable[str] = ()
    with suppress(UserError):  # The lists of an earlier folder may lie elsewhere.
        if project.job("remove").ledger.settings.values["entries"] == fingerprint(entries_of(project)):
            ids = filter(is_our_id, entries_of(project))
    return TakedownRecord.of([Taken((UNKNOWN, *sorted(entry_keys(ids))), tuple(sorted(texts)))], {})


def refuse_forgotten_lists(project: Project) -> None:
    """Stop if the config no longer names a list that took documents out of the folder."""
    lists, root, removal = lists_of(project), project.paths.root, project.job("remove")
    # Finding out what a folder without a record has taken costs a pass over its index.
    if puts_all_back(project) or (lists and not removal.file("record").exists() and removal.file().exists()):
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


def copy_lists(project: Project) -> None:
    """Save the lists as they are now, and the record of the entries that still stand."""
    record, copy = project.job("remove").file("record"), project.job("remove").file("lists")
    if lists := lists_of(project):
        record_of(project).standing(lists).write(record)
        copy.write_bytes(orjson.dumps(lists))
    else:
        record.unlink(missing_ok=True)
        copy.unlink(missing_ok=True)
