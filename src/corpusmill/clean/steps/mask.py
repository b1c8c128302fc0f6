"""Replacing e-mail and IP addresses."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable
from typing import TYPE_CHECKING, Annotated, Any, Literal

from corpusmill.base.settings import BeforeValidator, Field, Section, as_list
from corpusmill.clean.steps.step import Checksum, Context, Step

if TYPE_CHECKING:
    import pyarrow as pa

    from corpusmill.clean.steps.batches import Draft


Kinds = Annotated[list[Literal["email", "ip"]], BeforeValidator(as_list)]


class MaskSettings(Section):
    mask: Kinds | None = Field(
        None, description="Addresses to replace in the text and in `meta`: `email`, `ip` or both."
    )


class Mask(Step[MaskSettings]):
    section = MaskSettings
    presets = {"none": {"mask": []}}
    adds_up = True

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.kinds = sorted({*(self.settings.mask or ()), *context.inherited.get("mask", ())})

    @classmethod
    def entries(cls, settings: MaskSettings) -> dict[str, dict[Hashable, str]]:
        return {"mask": {kind: kind for kind in settings.mask or ()}}

    def applying_key(self, checksum: Checksum) -> dict[str, Any]:
        own, inherited = sorted(set(self.settings.mask or ())), self.context.inherited.get("mask")
        return {"mask": own} | ({} if inherited is None else {"inherited_mask": sorted(inherited)})

    def apply(self, draft: Draft) -> None:
        from corpusmill.clean.steps.measures.addresses import mask

        draft.rewrite(mask(draft.texts, self.kinds, self.changes))

    def with_masked_fields(self, documents: pa.RecordBatch) -> pa.RecordBatch:
        """The batch as the shards get it. Until then `meta` stays as read, so that lists and filters can go by it."""
        if not self.kinds:
            return documents
        from corpusmill.clean.steps.measures.addresses import mask, mask_fields

        masked = {
            "title": mask(documents["title"], self.kinds, Counter()),
            "meta": mask_fields(documents["meta"], self.kinds),
        }
        for name, column in masked.items():
            place = documents.schema.get_field_index(name)
            documents = documents.set_column(place, documents.schema.field(place), column)
        return documents
