"""A source's files, local and downloaded, under names that do not depend on where they lie."""

import glob
import os
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from corpusmill.base.errors import UserError
from corpusmill.jobs.project import Project
from corpusmill.reading.skipping import reason_to_skip


@dataclass(slots=True)
class InputFile:
    name: str
    path: Path
    size: int
    #: For a local file: the index of its entry in `paths`, and its path below that entry's root.
    origin: tuple[int, str] | None = None
    mtime_ns: int = 0
    #: Known from the receipt of a download; `plan` computes the others.
    sha256: str = ""
    meta: dict[str, Any] = field(default_factory=dict)


@dataclass
class SourceFiles:
    files: list[InputFile]
    #: Names of the files left out, with the reason.
    skipped: dict[str, str]


def root_of(pattern: str) -> tuple[Path, str]:
    """The folder that names start at, and the glob below it; no glob for a folder. A real name outranks a glob."""
    path = Path(pattern).expanduser()
    if path.is_dir():
        return path, ""
    root = path.parent
    while re.search(r"[*?[]", str(root)) and not root.is_dir():
        root = root.parent
    return root, str(path.relative_to(root))


def local_files(project: Project, source: str) -> SourceFiles:
    return project.remember(("local files", source), lambda: _list(project, source))


def all_files(project: Project, source: str) -> SourceFiles:
    """Local and downloaded files in reading order. A remote source's `download` job must have finished."""
    local, settings = local_files(project, source), project.config.sources[source]
    if not settings.is_remote:
        return local
    from corpusmill.download.receipt import downloaded_files

    files, skipped, taken = list(local.files), dict(local.skipped), {file.name for file in local.files}
    for got in downloaded_files(project, source):
        if reason := reason_to_skip(got.name, settings, by_name=True):
            skipped[got.name] = reason
        else:
            name = f"<download>/{got.name}" if got.name in taken else got.name
            files.append(InputFile(name, Path(got.path), got.size, sha256=got.sha256, meta=got.meta))
    return SourceFiles(sorted(files, key=lambda file: file.name), skipped)


def stamp(project: Project, source: str, file: InputFile) -> list[Any]:
    """What changes when a file may have, without reading it."""
    if file.origin is None:
        return [file.name, file.sha256]
    entry = project.config.sources[source].paths[file.origin[0]]
    return [file.name, file.size, file.mtime_ns, "" if entry.startswith("/") else entry]


def _list(project: Project, source: str) -> SourceFiles:
    settings = project.config.sources[source]
    found: dict[str, InputFile] = {}
    skipped: dict[str, str] = {}
    output = project.paths.root.resolve()
    for index, pattern in enumerate(settings.paths):
        root, below = root_of(pattern)
        by_name = bool(below) and (root / below).exists()
        matches = [below] if by_name or not below else sorted(glob.glob(below, root_dir=root, recursive=True))  # noqa: PTH207
        real_root, matched = root.resolve(), False
        # A pattern such as `**/*.jsonl` must not feed a run its own results.
        results = () if real_root.is_relative_to(output) or by_name else f"{output}/"
        try:
            for relative in (name for match in matches for name in _files_under(root, match)):
                real, name = os.path.normpath(f"{real_root}/{relative}"), _portable(relative)
                if real.startswith(results):
                    continue
                matched = True
                if reason := reason_to_skip(name, settings, by_name=by_name):
                    skipped[name] = reason
                elif real not in found:  # Entries may overlap.
                    status = (path := root / relative).stat()
                    found[real] = InputFile(name, path, status.st_size, (index, relative), status.st_mtime_ns)
        except OSError as error:
            raise UserError(
                f"sources.{source}.paths: {error.filename} cannot be read ({error.strerror}). "
                "Repair the link or the permissions, or add the name to `exclude`."
            ) from None
        if not matched:
            raise UserError(
                f"sources.{source}.paths: {pattern!r} matches no file. Relative paths start at {Path.cwd()}. "
                "Correct or remove the entry."
            )
    if settings.paths and not found:
        examples = ", ".join(f"{name} ({reason})" for name, reason in list(skipped.items())[:3])
        raise UserError(f"sources.{source}.paths: every file is left out, such as {examples}. Name the data files.")
    _tell_apart(found)
    return SourceFiles(sorted(found.values(), key=lambda file: file.name), skipped)


def _files_under(root: Path, relative: str, above: tuple[Path, ...] = ()) -> Iterator[str]:
    """Follows links, but not in circles."""
    path = root / relative
    if not path.is_dir():
        yield relative
    elif (real := path.resolve()) not in above:
        with os.scandir(path) as entries:
            children = sorted((entry.name, entry.is_dir()) for entry in entries)
        for name, is_folder in children:
            child = f"{relative.rstrip('/')}/{name}" if relative else name
            if is_folder and not name.startswith("."):
                yield from _files_under(root, child, (*above, real))
            else:
                yield child


def _portable(name: str) -> str:
    """macOS decomposes accents, and Linux allows bytes that are not UTF-8."""
    if name.isascii():
        return name
    return unicodedata.normalize("NFC", os.fsencode(name).decode("utf-8", "backslashreplace"))


def _tell_apart(files: dict[str, InputFile]) -> None:
    """Files of one name get as many of their parent folders as it takes."""
    while True:
        uses = Counter(file.name for file in files.values())
        clashing = [(path, file) for path, file in files.items() if uses[file.name] > 1]
        if not clashing:
            return
        for path, file in clashing:
            longer = _portable("/".join(path.split("/")[-file.name.count("/") - 2 :]))
            if longer == file.name:
                raise UserError(f"{file.path} and another file differ only in how accents are stored. Rename one.")
            file.name = longer
