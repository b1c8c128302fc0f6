"""Identifying each document's language, and dropping those that the source is not in."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, Literal

from corpusmill.base.errors import UserError
from corpusmill.base.settings import Field, Section
from corpusmill.steps.step import Checksum, Rejection, Step
from corpusmill.text.languages import IN_LANGDETECT, LANGUAGES

if TYPE_CHECKING:
    from corpusmill.steps.batches import Draft, Measured


class LanguageSettings(Section):
    language_filter: bool | None = Field(
        None, description="Drop documents that are not in their source's `language`. On, except in the preset `none`."
    )


class Language(Step[LanguageSettings]):
    """Its column `language` indexes `LANGUAGES`, and is all zeros where nothing asks for it."""

    section = LanguageSettings
    presets = {
        "none": {"language_filter": False},
        "default": {"language_filter": True},
        "megatron": {"language_filter": True},
    }

    @property
    def is_on(self) -> bool:
        return True

    @property
    def identifier(self) -> Literal["builtin", "langdetect", "none"]:
        """The default preset always identifies, for the report, and so that a new `language` cleans nothing again."""
        preset, filters = self.context.preset, self.settings.language_filter
        if preset == "megatron" and filters:
            return "langdetect"
        return "builtin" if preset != "none" or filters or self.context.needs_languages else "none"

    @property
    def wanted(self) -> list[str]:
        """The languages that pass the filter; empty when all do."""
        if not self.settings.language_filter:
            return []
        return self.context.languages or (["en"] if self.context.preset == "megatron" else [])

    @property
    def seconds_per_mb(self) -> float:
        return 10 if self.identifier == "langdetect" else 0

    def check(self) -> None:
        known = IN_LANGDETECT if self.identifier == "langdetect" else LANGUAGES
        if unknown := [code for code in self.wanted if code not in known]:
            raise UserError(
                f"sources.{self.context.source}.language: the language identifier does not know {unknown[0]!r}, so its "
                "filter would drop every document. Add `language_filter: false` to the source, or use one of: "
                f"{', '.join(sorted(known))}."
            )

    def applying_key(self, checksum: Checksum) -> dict[str, Any]:
        return {"identifier": self.identifier}

    def judging_key(self, checksum: Checksum) -> dict[str, Any]:
        return super().judging_key(checksum) | {"languages": self.context.languages}

    def apply(self, draft: Draft) -> None:
        if self.identifier == "builtin":
            from corpusmill.steps.measures.language import identify_all

            draft.columns["language"] = identify_all(draft.texts)
        elif self.identifier == "langdetect":
            from corpusmill.steps.measures.megatron import detect_languages

            draft.columns["language"] = detect_languages(draft.texts)
        else:
            draft.columns["language"] = draft.zeros("u1")

    def rejections(self, measured: Measured) -> Iterator[Rejection]:
        if self.wanted:
            foreign = ~measured.among("language", [LANGUAGES.index(code) for code in self.wanted])
            yield Rejection("no_language", "language_filter", foreign & (measured["language"] == 0))
            yield Rejection("other_language", "language", foreign)
