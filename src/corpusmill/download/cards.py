"""A data set's card: the YAML at the top of its `README.md`, which may say what files each split has."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath
from typing import Any

CARD = "README.md"
_HEADER = re.compile(r"\s*---[ \t]*\n(.*?\n)---", re.DOTALL)
#: Blogs and notes have such headers too, but not with these keys.
_OF_A_DATASET = re.compile(r"^(configs|dataset_info|pretty_name|source_datasets|(size|task)_categories):", re.MULTILINE)


class Card:
    def __init__(self, header: Mapping[str, Any] | None = None) -> None:
        #: Each glob with its split, by the folder that it starts in. A card may have thousands.
        self._globs: dict[PurePosixPath, list[tuple[str, str]]] = defaultdict(list)
        for config in (header or {}).get("configs") or ():
            for split, glob in _data_files(config.get("data_files") or []):
                whole = str(PurePosixPath(config.get("data_dir") or "", glob))
                self._globs[_fixed_folder(whole)].append((whole, split))

    def splits_of(self, name: str) -> list[str]:
        """The splits that list this file."""
        folders = PurePosixPath(name).parents if self._globs else ()
        return [split for folder in folders for glob, split in self._globs.get(folder, ()) if _matches(name, glob)]

    def splits_beside(self, glob: str) -> list[str]:
        """The splits whose globs start in the same subfolder as this one."""
        folder = _fixed_folder(glob)
        return [split for _, split in self._globs.get(folder, ()) if folder.parts]


def read_card(path: Path) -> Card | None:
    """A data set's card, or `None` for another file. A malformed one lists nothing, so that file names decide."""
    header = _HEADER.match(path.read_text("utf-8-sig", "replace"))
    if not header or not _OF_A_DATASET.search(header[1]):
        return None
    import yaml

    try:
        return Card(yaml.load(header[1], getattr(yaml, "CSafeLoader", yaml.SafeLoader)))
    except (yaml.YAMLError, AttributeError, KeyError, TypeError):
        return Card()


def _data_files(entry: Any, split: str = "train") -> Iterator[tuple[str, str]]:
    """The splits and globs in any of the forms that `data_files` takes."""
    if isinstance(entry, str):
        yield split, entry
    elif isinstance(entry, list):
        for item in entry:
            yield from _data_files(item, split)
    elif "split" in entry:
        yield from _data_files(entry["path"], str(entry["split"]))
    else:
        for name, globs in entry.items():
            yield from _data_files(globs, str(name))


def _fixed_folder(glob: str) -> PurePosixPath:
    return PurePosixPath(re.split(r"[*?[]", glob)[0].rpartition("/")[0])


def _matches(name: str, glob: str) -> bool:
    """Whether a name fits a glob. Only `**` reaches into folders."""
    if "**" in glob:
        return fnmatchcase(name, glob) or fnmatchcase(name, glob.replace("**/", ""))
    return name.count("/") == glob.count("/") and fnmatchcase(name, glob)
