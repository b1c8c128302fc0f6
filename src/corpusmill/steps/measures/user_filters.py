"""Calling users' filter functions on a batch."""

import re
import sys
import traceback
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import orjson
import pyarrow as pa
from numpy.typing import NDArray

from corpusmill.base.errors import UserError
from corpusmill.base.messages import printable
from corpusmill.steps.importing import load_filter
from corpusmill.text.languages import LANGUAGES


@dataclass(frozen=True, slots=True)
class Candidate:
    """What a filter receives. It returns `True` to keep it, and `False` or a short reason to drop it."""

    #: After repair, line removal and masking.
    text: str
    title: str
    #: The input's other fields.
    meta: dict[str, Any]
    source: str
    #: The identified language's code, or `und`.
    language: str


class UserFilters:
    def __init__(self, paths: Sequence[str], source: str) -> None:
        self._functions = {path: load_filter(path)[0] for path in paths}
        self._source = source

    def objections(self, batch: pa.RecordBatch, texts: pa.Array, languages: NDArray[np.uint8]) -> pa.Array:
        """For each row, the reason of the first filter that drops it, or an empty string."""
        rows = batch.select(["file", "position", "title", "meta"]).to_pylist()
        reasons = [
            next(self._objections(row, text, LANGUAGES[language]), "") if text else ""
            for row, text, language in zip(rows, texts.to_pylist(), languages.tolist(), strict=True)
        ]
        return pa.array(reasons, pa.string())

    def _objections(self, row: dict[str, Any], text: str, language: str) -> Iterator[str]:
        document = Candidate(text, row["title"], orjson.loads(row["meta"] or "{}"), self._source, language)
        for path, function in self._functions.items():
            try:
                answer = function(document)
            except (Exception, SystemExit) as error:
                print(printable(traceback.format_exc()), file=sys.stderr)
                raise _failure(path, row, f"raised {type(error).__name__}: {error}") from error
            # The prefix keeps users' reasons apart from those of the readers and of dedup.
            if isinstance(answer, str) and re.fullmatch(r"[\w -]{1,60}", answer):
                yield f"filter_{answer}"
            elif not isinstance(answer, bool | np.bool_):
                raise _failure(path, row, f"returned {printable(repr(answer)):.80}")
            elif not answer:
                yield f"filter_{re.split('[:.]', path)[-1]}"


def _failure(path: str, row: dict[str, Any], what: str) -> UserError:
    return UserError(
        f"The filter {path} {what} on the document at {row['position']} in {row['file']}. Make it return True to "
        "keep a document, and False or a reason of a few plain words to drop it."
    )
