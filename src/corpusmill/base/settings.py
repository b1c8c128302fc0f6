"""The base of every config section."""

from collections.abc import Collection
from functools import cache
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, model_validator

from corpusmill.base.released import ALWAYS_IN_KEYS


def as_list(value: object) -> object:
    return [value] if isinstance(value, str) else value


def as_language_codes(value: object) -> object:
    """YAML reads Norwegian's bare `no` as false."""
    if isinstance(value, list):
        return list(map(as_language_codes, value))
    return "no" if value is False else value


#: A list of strings that may also be written as one bare string.
Strings = Annotated[list[str], BeforeValidator(as_list)]


class Section(BaseModel):
    """Strict settings. Validators raise `ValueError` with a sentence that gives the fix."""

    # Building on first use keeps the import cheap for short jobs.
    model_config = ConfigDict(extra="forbid", frozen=True, strict=True, allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _empty_means_defaults(cls, value: object) -> object:
        """YAML reads a key with nothing after it as null."""
        return {} if value is None else value

    def values(self, *groups: "type[Section]", without: Collection[str] = ()) -> dict[str, Any]:
        """The settings for a job's key, as JSON values: all of them, or only those that `groups` define."""
        section = type(self)
        names = {name for group in groups or [section] for name in group.model_fields}.difference(without)
        for name in names - _always_in_keys(section):
            if getattr(self, name) == section.model_fields[name].get_default(call_default_factory=True):
                names.remove(name)
        values = self.model_dump(mode="json", include=names)
        for name in names:
            if isinstance(inner := getattr(self, name), Section):
                values[name] = inner.values()
        return values


@cache
def _always_in_keys(section: type) -> set[str]:
    return {name for base in section.__mro__ for name in ALWAYS_IN_KEYS.get(base.__name__, "").split()}
