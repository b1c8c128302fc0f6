"""Where a model comes from: this machine, or the Hugging Face Hub."""

import re
from collections.abc import Iterator
from fnmatch import fnmatch
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from corpusmill.base.clients import asking_the_hub
from corpusmill.base.hashes import fingerprint
from corpusmill.base.readable import why_unreadable
from corpusmill.clean.steps.scores import Score
from corpusmill.errors import UserError

_REPOSITORY = r"\w[\w.-]*/\w[\w.-]*"
_HUB_NAMES = {
    "model": re.compile(rf"({_REPOSITORY}|\w[\w.-]*)()", re.ASCII),
    "fasttext": re.compile(rf"({_REPOSITORY})[/:](\w[\w./-]*)", re.ASCII),
}
_DESCRIPTIONS = ("*.json", "*.txt", "*.model")
#: The first kind that a model has is taken.
_WEIGHTS = ("*.safetensors", "pytorch_model*.bin")
#: For the kinds that need more than a plain install: the extra, its modules, and the libraries that shape the score.
EXTRAS = {
    "fasttext": ("fasttext", ("fasttext",), ("fasttext-community",)),
    "model": ("classifier", ("torch", "transformers"), ("tokenizers", "torch", "transformers")),
}


class HubModel(NamedTuple):
    repository: str
    #: Empty for all that a classifier needs.
    file: str
    revision: str

    @property
    def name(self) -> str:
        """The name of its job and its folder."""
        return f"{self.repository.rpartition('/')[2][:60]}-{fingerprint(list(self))[:8]}"


def hub_model(score: Score) -> HubModel | None:
    if score.kind not in _HUB_NAMES or Path(score.origin).exists():
        return None
    named = _HUB_NAMES[score.kind].fullmatch(score.origin)
    return named and HubModel(named[1], named[2], score.revision)


def as_score(language_model: str) -> Score:
    """The settings by which a language model is named and fetched, like a score's fastText model."""
    return Score.restored({"fasttext": language_model})


def require_extra(setting: str, score: Score) -> None:
    extra, modules, _ = EXTRAS.get(score.kind, ("", (), ()))
    if not all(map(find_spec, modules)):
        raise UserError(
            f"{setting}: `{score.kind}` needs {' and '.join(modules)}. In corpusmill's folder, run "
            f'`uv sync --extra {extra}` or `pip install ".[{extra}]"`.'
        )


def local_files(score: Score, setting: str) -> list[Path]:
    """The files of a model that is not on the Hub."""
    path = Path(score.origin).expanduser()
    if score.model and not (path / "config.json").is_file():
        raise UserError(f"{setting}: {path} is no folder with a config.json. Name a saved model, or one on the Hub.")
    files = sorted(file for file in path.iterdir() if _is_needed(file.name, _WEIGHTS)) if score.model else [path]
    for file in files:
        if problem := why_unreadable(file):
            raise UserError(f"{setting}: {file} {problem}. Give its path, or `owner/name/file` for a file on the Hub.")
    return files


def _is_needed(name: str, weights: tuple[str, ...]) -> bool:
    return not name.startswith(".") and any(fnmatch(name, pattern) for pattern in (*_DESCRIPTIONS, *weights))


def fetch(model: HubModel) -> tuple[str, list[Path]]:
    """The commit, and the files in Hugging Face's own cache."""
    with asking_the_hub("/".join(filter(None, model[:2]))):
        files = list(_download(model))
    return files[0].parents[model.file.count("/")].name, files


def _download(model: HubModel) -> Iterator[Path]:
    from huggingface_hub import hf_hub_download, snapshot_download

    if model.file:
        yield Path(hf_hub_download(model.repository, model.file, revision=model.revision))
        return
    for weights in _WEIGHTS:
        wanted = [*_DESCRIPTIONS, weights]
        folder = Path(
            snapshot_download(model.repository, revision=model.revision, allow_patterns=wanted, ignore_patterns="*/*")
        )
        if any(folder.glob(weights)):
            yield from sorted(file for file in folder.iterdir() if _is_needed(file.name, (weights,)))
            return
    raise ValueError("it has no weights for PyTorch")
