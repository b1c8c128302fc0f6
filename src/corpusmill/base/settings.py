"""The base of every config section."""

from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, model_validator


def _as_list(value: object) -> object:
    return [value] if isinstance(value, str) else value


#: A list of strings that may also be written as one bare string.
Strings = Annotated[list[str], BeforeValidator(_as_list)]


class Section(BaseModel):
    """Strict settings. Validators raise `ValueError` with a sentence that gives the fix."""

    # Building on first use keeps the import cheap for short jobs.
    model_config = ConfigDict(extra="forbid", frozen=True, strict=True, allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _empty_means_defaults(cls, value: object) -> object:
        """YAML reads a key with nothing after it as null."""
        return {} if value is None else value

    def values(self, *groups: "type[Section]") -> dict[str, Any]:
        """The settings as JSON values: all of them, or only those that `groups` define."""
        names = {name for group in groups for name in group.model_fields}
        return self.model_dump(mode="json", include=names or None)
