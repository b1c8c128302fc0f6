"""Text repair and filters."""

from typing import Literal

from pydantic import Field

from corpusmill.config.base import Section


class Clean(Section):
    preset: Literal["default", "megatron", "none"] = Field("default", description="The set of repairs and filters.")


class SourceCleanSettings(Section):
    language: str | None = Field(None, description="An ISO 639 code. Turns on that language's rules and filter.")

    @property
    def languages(self) -> list[str]:
        return [self.language] if self.language else []
