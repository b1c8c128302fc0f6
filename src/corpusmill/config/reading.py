"""How a source's files are read."""

from typing import Literal

from corpusmill.base.settings import Field, Section, Strings, field_validator

Format = Literal[
    "wikipedia",
    "wikiextractor",
    "gutenberg",
    "text",
    "lines",
    "documents",
    "jsonl",
    "parquet",
    "arrow",
    "csv",
    "wet",
    "warc",
    "html",
]
PAGE_FORMATS = ("warc", "html")
Escape = Literal["double", "spark", "backslash"]


class ReadSettings(Section):
    format: Format = Field(description="What the files hold.")
    text_field: str = Field(
        "text",
        min_length=1,
        description="The field or column that holds the text. `a.b` and `a.0` reach inside; `a.*.b` reads every item.",
    )
    keep_fields: Strings | None = Field(None, description="The other fields to keep under `meta`. By default, all.")
    exclude: Strings = Field([], description="Names of files and archive members to leave out, such as `*.html`.")
    encoding: str | None = Field(
        None,
        description="The encoding of files and lines that are not UTF-8 and have no byte-order mark. "
        "By default it is guessed, with a warning.",
    )
    delimiter: str | None = Field(
        None, description="`csv`: the character between columns. By default a comma, tab, `;` or `|`, by the header."
    )
    columns: Strings = Field([], description="`csv`: the names of the columns, for files without a header.")
    header_line: int | None = Field(
        None, ge=1, description="`csv`: the line of the header, below any titles. By default, found by `text_field`."
    )
    quoted: bool | None = Field(
        None,
        description="`csv`: false when quotation marks are plain text, as in many TSV files. By default, detected.",
    )
    escape: Escape | None = Field(
        None,
        description='`csv`: how a quotation mark inside a cell is written: `double` (`""`), `spark` (`\\"` in quoted '
        "cells) or `backslash` (in any cell). By default `double`, and a file that looks otherwise is refused.",
    )
    separator: str | None = Field(
        None,
        description="`documents`: the text between two documents, such as `<|endoftext|>`. By default a blank line.",
    )
    keep_truncated: bool = Field(False, description="`warc`: also read the pages that the crawler cut short.")
    max_bad_share: float = Field(0.01, ge=0, le=1, description="The share of unreadable records that stops the run.")
    keep_damaged: bool = Field(False, description="Keep what can be read of a damaged or cut-off file, with a warning.")
    max_record_mb: float = Field(200, gt=0, le=2000, description="The largest record, line or book.")
    max_nesting: int = Field(8, ge=1, le=100, description="The most layers of archives and compression around a file.")
    max_expansion: float = Field(
        1000, ge=1, description="How many times its size a file may unpack to, once it has passed 500 MB."
    )

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, name: str | None) -> str | None:
        try:
            b"a".decode(name or "utf-8", "ignore")
        except LookupError:
            raise ValueError(f"{name!r} is no encoding. Use a name such as cp1252, gb18030 or utf-16.") from None
        return name

    @field_validator("separator")
    @classmethod
    def _usable_separator(cls, separator: str | None) -> str | None:
        if separator == "":
            raise ValueError("The separator is empty. Remove it to part documents at blank lines.")
        # Outside double quotes, YAML leaves the backslash.
        return separator and separator.replace("\\n", "\n").replace("\r\n", "\n")

    @field_validator("delimiter")
    @classmethod
    def _one_character(cls, delimiter: str | None) -> str | None:
        if delimiter in ("\\t", "tab"):
            return "\t"
        if delimiter is not None and (len(delimiter) != 1 or not delimiter.isascii() or delimiter in ' "\r\n'):
            raise ValueError('The delimiter is one ASCII character, such as ";" or "\\t".')
        return delimiter
