"""Removal of duplicates."""

from typing import Literal

from pydantic import Field

from corpusmill.config.base import Section


class Dedup(Section):
    method: Literal["exact", "near", "none"] = Field("exact", description="Which copies are removed.")
