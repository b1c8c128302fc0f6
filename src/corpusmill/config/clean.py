"""Text repair and filters."""

import re
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, field_validator

from corpusmill.base.settings import Section, Strings
from corpusmill.config.quality import C4, FineWeb, GopherQuality, GopherRepetition
from corpusmill.text.languages import base_code

Preset = Literal["default", "megatron", "none"]
Repair = Literal["safe", "ftfy", "none"]
Mask = Literal["email", "ip"]
Masks = Annotated[list[Mask], BeforeValidator(lambda value: [value] if isinstance(value, str) else value)]
Switch = BeforeValidator(lambda value: {"enabled": value} if isinstance(value, bool) else value)


class CleanOverrides(Section):
    """An unset value comes from the top-level `clean`, and failing that from the preset."""

    preset: Preset | None = Field(None, description="The set of repairs and filters that other settings start from.")
    repair: Repair | None = Field(
        None,
        description="`safe` (the default preset) fixes encodings, line breaks and control characters. "
        "`ftfy` (the megatron preset) also straightens quotes, narrows wide characters and decodes HTML entities.",
    )
    min_chars: int | None = Field(None, ge=0, description="Shorter documents are dropped. 200 in the default preset.")
    max_chars: int | None = Field(None, ge=0, description="Longer documents are dropped. Unset or 0 means no limit.")
    min_words: int | None = Field(
        None, ge=0, description="Documents with fewer words are dropped. A Chinese or Japanese character is a word."
    )
    min_tokens: int | None = Field(
        None,
        ge=0,
        description="Documents under 1,024 characters with fewer GPT-2 tokens, counting the end token, are dropped. "
        "128 in the megatron preset.",
    )
    language_filter: bool | None = Field(
        None, description="Drop documents that are not in their source's `language`. On, except in the preset `none`."
    )
    gopher_quality: Annotated[GopherQuality | None, Switch] = Field(
        None, description="Gopher's quality rules: `true`, or their thresholds."
    )
    gopher_repetition: Annotated[GopherRepetition | None, Switch] = Field(
        None, description="Gopher's repetition rules: `true`, or their thresholds."
    )
    c4: Annotated[C4 | None, Switch] = Field(
        None, description="C4's rules, which also remove lines: `true`, or their settings."
    )
    fineweb: Annotated[FineWeb | None, Switch] = Field(
        None, description="FineWeb's line rules: `true`, or their thresholds."
    )
    url_blocklist: Strings | None = Field(
        None, description="Files with a domain or a URL on each line. Documents from there are dropped."
    )
    url_field: str | None = Field(
        None, description="The field that holds a document's URL; dots reach nested fields. Unset means `url`."
    )
    mask: Masks | None = Field(None, description="Addresses to replace with placeholders: `email`, `ip` or both.")
    filters: Strings | None = Field(None, description="Your own filter functions, each as `module:function`.")
    max_filtered: float | None = Field(
        None, ge=0, le=1, description="The run stops if filters take more than this share of a source. Unset means 0.5."
    )

    @field_validator("filters")
    @classmethod
    def _import_paths(cls, filters: list[str] | None) -> list[str] | None:
        for path in filters or ():
            if not re.fullmatch(r"\w+(\.\w+)*[:.]\w+", path):
                raise ValueError(f"{path!r} is not an import path. For `keep` in rules.py, write `rules:keep`.")
        return filters


class Clean(CleanOverrides):
    preset: Preset = Field("default", description="The set of repairs and filters that other settings start from.")


def _language_codes(value: object) -> object:
    if isinstance(value, list):
        return [_language_codes(item) for item in value]
    # YAML reads Norwegian's bare `no` as false.
    return "no" if value is False else value


class SourceCleanSettings(Section):
    language: Annotated[str | list[str] | None, BeforeValidator(_language_codes)] = Field(
        None, description="An ISO 639 code, or a list of them. Turns on that language's rules and filter."
    )
    language_filter: bool | None = Field(
        None, description="`false` keeps the rules of `language`, but drops no document for its language."
    )
    clean: CleanOverrides | None = Field(None, description="Settings of `clean` that differ for this source.")

    @property
    def languages(self) -> list[str]:
        """The codes in their shortest form, without script or region."""
        written = [self.language] if isinstance(self.language, str) else self.language or []
        return list(dict.fromkeys(base_code(code) for code in written if code))


@dataclass(frozen=True)
class Cleaning:
    """The settings in force for one source. The defaults here are those of the preset `none`."""

    preset: Preset
    languages: list[str]
    repair: Repair = "none"
    min_chars: int = 0
    max_chars: int = 0
    min_words: int = 0
    min_tokens: int = 0
    language_filter: bool = False
    gopher_quality: GopherQuality | None = None
    gopher_repetition: GopherRepetition | None = None
    c4: C4 | None = None
    fineweb: FineWeb | None = None
    url_blocklist: list[str] = field(default_factory=list)
    url_field: str = "url"
    mask: list[Mask] = field(default_factory=list)
    filters: list[str] = field(default_factory=list)
    max_filtered: float = 0.5

    @property
    def identifier(self) -> Literal["builtin", "langdetect", "none"]:
        """The default preset always identifies, for the report, and so that a new `language` cleans nothing again."""
        if self.preset == "megatron":
            return "langdetect" if self.language_filter else "builtin"
        return "builtin" if self.preset == "default" or self.language_filter or self.gopher_quality else "none"

    @property
    def wanted_languages(self) -> list[str]:
        """The languages that pass the filter; empty when all do."""
        if not self.language_filter:
            return []
        return self.languages or (["en"] if self.preset == "megatron" else [])


PRESETS: dict[Preset, dict[str, Any]] = {
    "default": {"repair": "safe", "min_chars": 200, "language_filter": True},
    "megatron": {"repair": "ftfy", "min_tokens": 128, "language_filter": True},
    "none": {},
}


def resolve(shared: Clean, source: SourceCleanSettings) -> Cleaning:
    """The source's own settings over the top-level ones, over the preset's."""
    layers = [*shared, *(source.clean or ()), ("language_filter", source.language_filter)]
    chosen: dict[str, Any] = {name: value for name, value in layers if value is not None}
    values = PRESETS[chosen["preset"]] | chosen
    enabled = {name: value for name, value in values.items() if getattr(value, "enabled", True)}
    return Cleaning(languages=source.languages, **enabled)
