"""Users' own filter functions."""

from __future__ import annotations

import re
from collections.abc import Hashable, Iterator
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from corpusmill.base.settings import BeforeValidator, Field, Section, field_validator
from corpusmill.steps.importing import load_filter
from corpusmill.steps.step import Checksum, Rejection, Step

if TYPE_CHECKING:
    from corpusmill.steps.batches import Draft, Measured
    from corpusmill.steps.measures.user_filters import UserFilters


class Filter(Section):
    function: str = Field(description="The function, as `module:function`.")
    memory_mb: int = Field(
        0, ge=0, description="What it needs, such as for a model. Each `clean` job requests that much more."
    )

    @field_validator("function")
    @classmethod
    def _import_path(cls, path: str) -> str:
        if not re.fullmatch(r"\w+(\.\w+)*[:.]\w+", path):
            raise ValueError(f"{path!r} is not an import path. For `keep` in rules.py, write `rules:keep`.")
        return path


def _as_filter(entry: object) -> object:
    return {"function": entry} if isinstance(entry, str) else entry


def _as_entries(value: object) -> object:
    return [value] if isinstance(value, str | dict) else value


Entries = Annotated[list[Annotated[Filter, BeforeValidator(_as_filter)]], BeforeValidator(_as_entries)]


class FilterSettings(Section):
    filters: Entries | None = Field(
        None, description="Your own filter functions, each as `module:function` or with these settings."
    )


class Filters(Step[FilterSettings]):
    section = FilterSettings
    presets = {"none": {"filters": []}}
    measures_final_text = True

    @property
    def _paths(self) -> list[str]:
        return [entry.function for entry in self.settings.filters or ()]

    @property
    def files(self) -> list[Path]:
        return [load_filter(path)[1] for path in self._paths]

    @property
    def seconds_per_mb(self) -> float:
        return len(self._paths)

    @property
    def memory_mb(self) -> float:
        return sum(entry.memory_mb for entry in self.settings.filters or ())

    @classmethod
    def entries(cls, settings: FilterSettings) -> dict[str, dict[Hashable, str]]:
        return {"filters": {entry.function.replace(":", "."): entry.function for entry in settings.filters or ()}}

    @cached_property
    def _functions(self) -> UserFilters:
        from corpusmill.steps.measures.user_filters import UserFilters

        return UserFilters(self._paths, self.context.source)

    def check(self) -> None:
        for path in self._paths:
            load_filter(path)

    def applying_key(self, checksum: Checksum) -> dict[str, Any]:
        return {"filters": [[path, checksum(load_filter(path)[1])] for path in self._paths]}

    def judging_key(self, checksum: Checksum) -> dict[str, Any]:
        return {"filters": self._paths}

    def apply(self, draft: Draft) -> None:
        draft.columns["objection"] = self._functions.objections(draft.batch, draft.texts, draft.languages)

    def rejections(self, measured: Measured) -> Iterator[Rejection]:
        for reason, rows in measured.reasons("objection"):
            yield Rejection(reason, "clean.filters", rows)
