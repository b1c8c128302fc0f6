"""Scores from a field, from a user's function and from fastText."""

import math
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from corpusmill.clean.scores.scoring import Documents
from corpusmill.clean.steps.importing import load_function
from corpusmill.clean.steps.measures.fasttext_models import LABEL_PREFIX, load_classifier
from corpusmill.clean.steps.measures.user_filters import Placed, raised, returned
from corpusmill.errors import UserError
from corpusmill.reading.formats.fields import take

_ADVICE = "Make it return a list with a finite number for each document in the list that it gets."
_LABELS_NAMED = 20


def _number(value: Any) -> float:
    """The value as a float, or NaN for anything but a finite number. CSV files hold theirs as text."""
    with suppress(TypeError, ValueError, OverflowError):
        if math.isfinite(number := float(value)):
            return number + 0.0  # There is no negative zero then.
    return math.nan


def from_field(field: str, batches: Iterable[Documents]) -> Iterator[tuple[int, float]]:
    for documents in batches:
        yield from ((row, _number(take(given.document.meta, field))) for row, given in documents.items())


def from_function(path: str, setting: str, size: int, batches: Iterable[Documents]) -> Iterator[tuple[int, float]]:
    function, _ = load_function(path, setting)
    for documents in batches:
        rows = sorted(documents, key=lambda row: len(documents[row].document.text))
        for start in range(0, len(rows), size):
            some = rows[start : start + size]
            yield from zip(some, _answers(function, path, [documents[row] for row in some]), strict=True)


def _answers(function: Callable[[Any], Any], path: str, batch: list[Placed]) -> list[float]:
    try:
        answer = function([given.document for given in batch])
        answers = list(answer) if isinstance(answer, Iterable) and not isinstance(answer, str | dict) else None
    except (Exception, SystemExit) as error:
        # Alone, the document that is to blame fails too, and is named.
        for given in batch if len(batch) > 1 else ():
            _answers(function, path, [given])
        raise UserError(f"The score {path} {raised(error)} on {_name_of(batch)}. {_ADVICE}") from error
    if answers is None or len(answers) != len(batch):
        what = returned(answer) if answers is None else f"returned {len(answers)} values"
        raise UserError(f"The score {path} {what} on {_name_of(batch)}. {_ADVICE}")
    numbers = list(map(_number, answers))
    for given, value, number in zip(batch, answers, numbers, strict=True):
        if math.isnan(number):
            raise UserError(f"The score {path} {returned(value)} on {given.name}. {_ADVICE}")
    return numbers


def _name_of(batch: list[Placed]) -> str:
    return batch[0].name if len(batch) == 1 else f"a batch of {len(batch)} that begins with {batch[0].name}"


def no_such_label(setting: str, label: str | None, labels: list[str]) -> UserError:
    problem = f"has no class {label!r}" if label else "has several classes"
    return UserError(f"{setting}: the model {problem}. Set `label` to one of: {', '.join(labels[:_LABELS_NAMED])}.")


def from_fasttext(file: Path, label: str, setting: str, batches: Iterable[Documents]) -> Iterator[tuple[int, float]]:
    model = load_classifier(file, setting)
    wanted = label if label in model.labels else LABEL_PREFIX + label
    if wanted not in model.labels:
        raise no_such_label(setting, label, model.labels)
    for documents in batches:
        for row, given in documents.items():
            # fastText reads one line.
            labels, chances = model.predict(given.document.text.replace("\n", " "), k=-1)
            yield row, min(1.0, float(chances[labels.index(wanted)])) if wanted in labels else 0.0
