"""Keeping each tokenizer that a run replaces, since a model that was trained with it needs it."""

import os
import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from corpusmill.base.hashes import fingerprint, sha256_of
from corpusmill.engine.project import Project
from corpusmill.tokenizer.files import BUILDERS, OTHER_FILES, tokenizer_file, tokenizer_folder

#: No job owns the files in this folder, so no run removes one.
_FOLDER = "previous_tokenizers"
_MAIN_FILE = "tokenizer.json"


def _present_files(project: Project) -> dict[str, str]:
    """The checksums of the files of `tokenizer/`, without those that an earlier tokenizer has left there."""
    paths = project.paths
    files = [tokenizer_file(paths), tokenizer_file(paths, "settings")]
    files += [tokenizer_folder(paths) / name for name in OTHER_FILES]
    if not files[0].is_file():
        return {}
    sums = {file: sha256_of(file) for file in files if file.is_file()}
    for stage in BUILDERS:
        ledger = project.job(stage).last_ledger
        if ledger and ledger.files[paths.name_of(files[0])].sha256 == sums[files[0]]:
            return {file.name: digest for file, digest in sums.items() if paths.name_of(file) in ledger.files}
    return {file.name: digest for file, digest in sums.items()}


def _place(project: Project, files: dict[str, str]) -> Path:
    return project.paths.root / _FOLDER / fingerprint(files)


def keep_tokenizer(project: Project) -> Path | None:
    """Copy `tokenizer/` before any job may replace it. Returns the copy, if it is a new one."""
    if not (files := _present_files(project)):
        return None
    place = _place(project, files)
    if place.exists():
        os.utime(place)  # The latest is the one to name.
        return None
    partial = place.with_name(f".{place.name}.partial")
    partial.mkdir(parents=True, exist_ok=True)
    for name in files:
        shutil.copyfile(tokenizer_folder(project.paths) / name, partial / name)
    return partial.rename(place)


def discard_if_in_use(project: Project, copy: Path) -> None:
    """A run that has made a copy and then left the tokenizer as it was takes its copy back."""
    if copy == _place(project, _present_files(project)):
        shutil.rmtree(copy)
        with suppress(OSError):
            (project.paths.root / _FOLDER).rmdir()


def replacement_notice(project: Project, since: float) -> Iterator[str]:
    """A notice of the tokenizer that was last replaced, if that was after the time `since`."""
    folder, base = tokenizer_folder(project.paths), project.config.extends
    kept = [file.parent for file in (project.paths.root / _FOLDER).glob(f"[!.]*/{_MAIN_FILE}")]
    latest = max(kept, key=lambda copy: copy.stat().st_mtime, default=None)
    if not latest or latest.stat().st_mtime < since:
        return
    present = _present_files(project)
    if latest == _place(project, present):
        return
    if same := [it for it in kept if it != latest and sha256_of(it / _MAIN_FILE) == present.get(_MAIN_FILE)]:
        yield f"The tokenizer in {folder} is again the one in {min(same)}. The last one is kept in {latest}."
        return
    way_back = (
        f"give it back to {base}, which this folder extends, and run both again"
        if base
        else f"put `tokenizer: {{load: {latest}}}` in place of the other tokenizer settings"
    )
    yield (
        f"The tokenizer in {folder} is no longer the one that an earlier run delivered. That one is kept in "
        f"{latest}. A model that was trained with it needs it: to go on with it, {way_back}. Otherwise, run again any "
        "folder that extends this one or loads its tokenizer."
    )
