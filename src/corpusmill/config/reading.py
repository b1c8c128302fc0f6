"""How a source's files are read."""

from typing import Literal

from pydantic import Field

from corpusmill.config.base import Section

Format = Literal["wikipedia", "wikiextractor", "gutenberg", "text", "lines", "jsonl", "parquet", "csv", "wet"]


class ReadSettings(Section):
    format: Format = Field(description="What the files hold.")
    text_field: str = Field("text", description="The field or column that holds the text.")
