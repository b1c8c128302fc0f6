"""Splits, shards and the mix of sources."""

from typing import Literal, Self

from corpusmill.base.settings import Field, Section, model_validator

MAX_EPOCHS = 1000


class MixSettings(Section):
    epochs: float | None = Field(
        None, gt=0, le=MAX_EPOCHS, description="Times that training sees this source; 0.5 takes half. Unset means once."
    )
    weight: float | None = Field(
        None, gt=0, description="This source's relative share of the training text, in bytes. Replaces `epochs`."
    )

    @model_validator(mode="after")
    def _one_way_to_mix(self) -> Self:
        if self.epochs is not None and self.weight is not None:
            raise ValueError("`epochs` and `weight` both say how much of the source to use. Keep one of them.")
        return self


class Shards(Section):
    count: int = Field(8, ge=1, le=99_999, description="Number of training shards.")
    valid: float = Field(0.005, ge=0, lt=1, description="Share of the documents held out for validation.")
    test: float = Field(0.005, ge=0, lt=1, description="Share of the documents held out for testing.")
    split_by: Literal["id", "text"] = Field(
        "id", description="What decides a document's split. With `text`, no edit or renaming elsewhere moves it."
    )
    shuffle: bool = Field(True, description="`false` keeps the order of sources, file names and records.")

    @model_validator(mode="after")
    def _leave_training_data(self) -> Self:
        if self.valid + self.test >= 1:
            raise ValueError("`valid` and `test` leave nothing to train on. Keep their sum below 1.")
        return self


class Mix(Section):
    budget_mb: float | None = Field(
        None,
        gt=0,
        description="Training text to draw by the sources' `weight`. Unset means as much as the sources hold.",
    )
