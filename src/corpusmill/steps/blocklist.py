"""Dropping documents by their URL."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from corpusmill.base.errors import UserError
from corpusmill.base.readable import why_unreadable
from corpusmill.base.settings import Field, Section, Strings
from corpusmill.steps.step import Checksum, Rejection, Step

if TYPE_CHECKING:
    from corpusmill.steps.batches import Measured
    from corpusmill.steps.measures.blocklist import BlockedUrls

BLOCKED = "blocked_url"


class BlocklistSettings(Section):
    url_blocklist: Strings | None = Field(
        None, description="Lists of domains and URLs, hosts files or Adblock lists. Documents from there are dropped."
    )
    url_field: str | None = Field(
        None, description="The field that holds a document's URL; dots reach nested fields. Unset means `url`."
    )


class Blocklist(Step[BlocklistSettings]):
    section = BlocklistSettings
    presets = {"none": {"url_blocklist": [], "url_field": "url"}}
    judged_columns = ("meta",)

    @property
    def is_on(self) -> bool:
        return bool(self.files)

    @property
    def files(self) -> list[Path]:
        return [Path(name).expanduser() for name in self.settings.url_blocklist or ()]

    @classmethod
    def entries(cls, settings: BlocklistSettings) -> dict[str, dict[Hashable, str]]:
        return {"url_blocklist": {Path(name).expanduser().resolve(): name for name in settings.url_blocklist or ()}}

    @cached_property
    def _list(self) -> BlockedUrls:
        from corpusmill.steps.measures.blocklist import BlockedUrls

        return BlockedUrls(self.files, str(self.settings.url_field))

    def check(self) -> None:
        for path in self.files:
            if problem := why_unreadable(path):
                raise UserError(
                    f"clean.url_blocklist: {path} {problem}. Name a text file with a domain or a URL on each "
                    "line, by its path from the working directory."
                )

    def applying_key(self, checksum: Checksum) -> dict[str, Any]:
        return {}

    def judging_key(self, checksum: Checksum) -> dict[str, Any]:
        return super().judging_key(checksum) | {"url_blocklist": list(map(checksum, self.files))}

    def rejections(self, measured: Measured) -> Iterator[Rejection]:
        rows = self._list.blocked(measured.batch["meta"])
        yield Rejection(BLOCKED, "clean.url_blocklist", rows, may_be_quoted=False)

    def counts(self) -> dict[str, int] | None:
        return self._list.counts if self.is_on else None

    def warnings(self) -> list[str]:
        if self._list.saw_url:
            return self._list.warnings
        return [
            *self._list.warnings,
            f"No document of {self.context.source!r} has a URL in the field {self.settings.url_field!r}, so the block "
            "list dropped nothing. Name the field with `clean.url_field`.",
        ]
