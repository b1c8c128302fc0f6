"""Users' own filter functions."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Any

from pydantic import Field, field_validator

from corpusmill.base.settings import Section, Strings
from corpusmill.steps.importing import load_filter
from corpusmill.steps.step import Checksum, Rejection, Step

if TYPE_CHECKING:
    from corpusmill.steps.batches import Draft, Measured
    from corpusmill.steps.measures.user_filters import UserFilters


class FilterSettings(Section):
    filters: Strings | None = Field(None, description="Your own filter functions, each as `module:function`.")

    @field_validator("filters")
    @classmethod
    def _import_paths(cls, filters: list[str] | None) -> list[str] | None:
        for path in filters or ():
            if not re.fullmatch(r"\w+(\.\w+)*[:.]\w+", path):
                raise ValueError(f"{path!r} is not an import path. For `keep` in rules.py, write `rules:keep`.")
        return filters


class Filters(Step[FilterSettings]):
    section = FilterSettings
    presets = {"none": {"filters": []}}
    measures_final_text = True

    @property
    def _paths(self) -> list[str]:
        return self.settings.filters or []

    @property
    def seconds_per_mb(self) -> float:
        return len(self._paths)

    @cached_property
    def _functions(self) -> UserFilters:
        from corpusmill.steps.measures.user_filters import UserFilters

        return UserFilters(self._paths, self.context.source)

    def check(self) -> None:
        for path in self._paths:
            load_filter(path)

    def applying_key(self, checksum: Checksum) -> dict[str, Any]:
        return {"filters": [[path, checksum(load_filter(path)[1])] for path in self._paths]}

    def apply(self, draft: Draft) -> None:
        draft.columns["objection"] = self._functions.objections(draft.batch, draft.texts, draft.languages)

    def rejections(self, measured: Measured) -> Iterator[Rejection]:
        for reason, rows in measured.reasons("objection"):
            yield Rejection(reason, "clean.filters", rows)
