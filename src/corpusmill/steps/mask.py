"""Replacing e-mail and IP addresses."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable
from typing import TYPE_CHECKING, Annotated, Any, Literal

from corpusmill.base.settings import BeforeValidator, Field, Section, as_list
from corpusmill.steps.step import Checksum, Context, Step

if TYPE_CHECKING:
    from corpusmill.steps.batches import Draft


Kinds = Annotated[list[Literal["email", "ip"]], BeforeValidator(as_list)]


class MaskSettings(Section):
    mask: Kinds | None = Field(None, description="Addresses to replace with placeholders: `email`, `ip` or both.")


class Mask(Step[MaskSettings]):
    section = MaskSettings
    presets = {"none": {"mask": []}}

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.kinds = sorted(set(self.settings.mask or ()))
        self._masked = Counter[str]()

    @classmethod
    def entries(cls, settings: MaskSettings) -> dict[str, dict[Hashable, str]]:
        return {"mask": {kind: kind for kind in settings.mask or ()}}

    def applying_key(self, checksum: Checksum) -> dict[str, Any]:
        return {"mask": self.kinds}

    def apply(self, draft: Draft) -> None:
        from corpusmill.steps.measures.addresses import mask

        draft.rewrite(mask(draft.texts, self.kinds, self._masked))

    def changes(self) -> Counter[str]:
        return self._masked
