"""What a folder remembers of its takedowns: which entries took which texts. It may stop a run, but shapes no file.

A text is known by its `text:` line, and an entry by a hash, so that the record reveals neither.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from pathlib import Path

import msgspec

from corpusmill.base.facts import Facts
from corpusmill.base.hashes import fingerprint
from corpusmill.base.integrity import DamagedFile, has_seal, read_sealed, write_sealed
from corpusmill.shuffle.listed import marks_in, without_comment

Lists = Mapping[str, Sequence[str]]
#: Stands for entries that are not known, as in a folder that was built without a record. No list can lose it.
UNKNOWN = "unknown"


class Taken(msgspec.Struct, frozen=True, order=True):
    """Copies of one text, which stay out as long as one of the entries is listed."""

    entries: tuple[str, ...]
    texts: tuple[str, ...]


class TakedownRecord(Facts):
    #: For each list, by its name in the config, those of its entries that have taken a text.
    lists: dict[str, list[str]]
    taken: list[Taken]

    @classmethod
    def of(cls, taken: Iterable[Taken], lists: Lists) -> "TakedownRecord":
        groups = sorted({group for group in taken if group.entries and group.texts})
        used = {entry for group in groups for entry in group.entries}
        return cls({name: sorted(used & entry_keys(entries)) for name, entries in lists.items()}, groups)

    @classmethod
    def read(cls, path: Path) -> "TakedownRecord":
        if not has_seal(data := read_sealed(path)):
            raise DamagedFile(path)
        return msgspec.json.decode(data, type=cls)

    def write(self, path: Path) -> None:
        write_sealed(path, msgspec.json.encode(self))

    @property
    def texts(self) -> set[str]:
        return {text for group in self.taken for text in group.texts}

    def forgotten_lists(self, lists: Lists) -> list[str]:
        """Those that the config no longer names, and whose entries no other list has."""
        listed = _listed(lists)
        return [name for name, entries in self.lists.items() if name not in lists and not listed.issuperset(entries)]

    def standing(self, lists: Lists) -> "TakedownRecord":
        """The record without the entries that have left the lists, which puts their texts back on purpose."""
        listed = _listed(lists) | {UNKNOWN}
        return TakedownRecord.of((_only(group, listed) for group in self.taken), lists)

    def updated(self, taken: Sequence[Taken], lists: Lists) -> "TakedownRecord":
        """The record with what the lists take now. Text that has left the input is not forgotten."""
        return TakedownRecord.of([*taken, *self._not_told_by(taken)], lists)

    def _not_told_by(self, taken: Sequence[Taken]) -> Iterator[Taken]:
        matching = {UNKNOWN, *(entry for group in taken for entry in group.entries)}
        marks = marks_of(text for group in taken for text in group.texts)
        for group in self.taken:
            yield _only(group, set(group.entries) - matching)
            yield _only(Taken(group.entries, tuple(lacking(group.texts, marks))), matching)

    def texts_by_entry(self) -> dict[str, list[tuple[str, ...]]]:
        found: dict[str, list[tuple[str, ...]]] = {}
        for group in self.taken:
            for entry in group.entries:
                found.setdefault(entry, []).append(group.texts)
        return found


def entry_key(entry: str) -> str:
    return fingerprint(without_comment(entry))


def entry_keys(entries: Iterable[str]) -> set[str]:
    return set(map(entry_key, entries))


def marks_of(lines: Iterable[str]) -> set[int]:
    return {mark for line in lines for mark in marks_in(line)}


def lacking(lines: Iterable[str], marks: set[int]) -> list[str]:
    """The `text:` lines that have none of these marks, in sorted order."""
    return sorted(line for line in lines if marks.isdisjoint(marks_in(line)))


def _listed(lists: Lists) -> set[str]:
    return entry_keys(entry for entries in lists.values() for entry in entries)


def _only(group: Taken, entries: Collection[str]) -> Taken:
    return Taken(tuple(entry for entry in group.entries if entry in entries), group.texts)
