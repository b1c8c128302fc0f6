"""Users' own filter functions."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from corpusmill.base.settings import Field, Section
from corpusmill.clean.steps.functions import Entries, FunctionStep
from corpusmill.clean.steps.step import Checksum, Rejection

if TYPE_CHECKING:
    from corpusmill.clean.steps.batches import Draft, Measured


class FilterSettings(Section):
    filters: Entries | None = Field(
        None, description="Your own filter functions, each as `module:function` or with these settings."
    )


class Filters(FunctionStep[FilterSettings]):
    section = FilterSettings
    setting = "filters"
    presets = {"none": {"filters": []}}
    measures_final_text = True

    def judging_key(self, checksum: Checksum) -> dict[str, Any]:
        return {"filters": self.paths}

    def apply(self, draft: Draft) -> None:
        from corpusmill.clean.steps.measures.user_filters import objections, placed

        documents = placed(draft.batch, draft.texts, draft.languages, self.context.source)
        draft.columns["objection"] = objections(self.paths, documents)

    def rejections(self, measured: Measured) -> Iterator[Rejection]:
        for reason, rows in measured.reasons("objection"):
            yield Rejection(reason, "clean.filters", rows)
