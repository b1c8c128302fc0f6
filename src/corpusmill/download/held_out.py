"""The files of a data set's own validation and test splits, told by its card or by their names."""

import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from corpusmill.base.units import number_of
from corpusmill.config import Source
from corpusmill.download.cards import Card

#: The words by which the library `datasets` knows the splits.
_TRAINING = re.compile(r"(?<![^\W\d_])(train|training)(?![^\W\d_])", re.IGNORECASE)
_HELD_OUT = re.compile(r"(?<![^\W\d_])(val|valid|validation|dev|test|testing|eval|evaluation)(?![^\W\d_])", re.I)
#: As `push_to_hub` names a split's files.
_SHARD = re.compile(r"(\w+)-\d{5}-of-\d{5}")


class _Mention(NamedTuple):
    """A split's word in a name."""

    before: str
    word: str
    #: The words that follow it in the name of that file or folder, without numbering and endings.
    after: tuple[str, ...] = ()


def held_out_among(names: Collection[str], source: Source, card: Card | None) -> dict[str, str]:
    """The split of each file that is held out. `card` is `None` where nothing shows that they are a data set's.

    The less is known, the more a name has to show: being a data set counts, and so does holding many records.
    """
    training = {mention for name in names for mention in _mentions(_TRAINING, name)}
    counterparts = {(mention.before, after) for mention in training for after in (mention.after, ())}

    def split_of(name: str) -> str | None:
        # Where a file is one document, its name is more likely a title than a split.
        if not (signs := (card is not None) + (not source.is_one_record(name))):
            return None
        if card and (listed := card.splits_of(name)):
            return next(filter(_held_out_word, listed), None)
        if (shard := _SHARD.match(name.rpartition("/")[2])) and _HELD_OUT.match(shard[1]):
            return shard[1]
        paired = (it.word for it in _mentions(_HELD_OUT, name) if (it.before, it.after) in counterparts)
        return next(paired, _held_out_word(name) if signs == 2 else None)

    return {name: split for name in names if (split := split_of(name))}


def not_asked_for(glob: str, covered: Collection[str], splits: dict[str, str], card: Card | None) -> dict[str, str]:
    """The held-out files that a user's glob covers. There are none if it names their split, and covers nothing else."""
    held_out = {name: splits[name] for name in covered if name in splits}
    listed = card.splits_of(glob) or card.splits_beside(glob) if card else []
    names_a_split = _HELD_OUT.search(glob) or (listed and all(map(_held_out_word, listed)))
    return {} if names_a_split and len(held_out) == len(covered) else held_out


def _held_out_word(name: str) -> str | None:
    found = _HELD_OUT.search(name)
    return found[0] if found and not _TRAINING.search(name) else None


def _mentions(words: re.Pattern[str], name: str) -> Iterator[_Mention]:
    for found in words.finditer(name):
        rest = re.split("[./]", name[found.end() :])[0]
        after = (word for word in re.split("[-_ ]", rest) if word.isalpha() and word != "of")
        yield _Mention(name[: found.start()], found[0], tuple(after))


def described(held_out: dict[str, str]) -> str:
    """A phrase such as `2 files of the data set's own test and validation splits, such as test.jsonl`."""
    splits = sorted(set(held_out.values()))
    named = f"{' and '.join(splits[:4])} split{'s' * (len(splits) > 1)}"
    if len(held_out) == 1:
        return f"{min(held_out)}, the data set's own {named}"
    return f"{number_of(len(held_out), 'file')} of the data set's own {named}, such as {min(held_out)}"


def how_to_read(source: Source) -> str:
    setting = "hub.files" if source.hub else "urls" if source.urls else "paths"
    return f"To read such a split all the same, name its files or its folder in `{setting}`."
