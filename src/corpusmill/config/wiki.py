"""How Wikipedia pages become text, and WikiExtractor's layout as an output."""

from typing import Literal

from corpusmill.base.settings import Field, Section, Strings


class WikiSettings(Section):
    """The keys of a source that only `format: wikipedia` reads, and the `extractor` that it shares with web pages."""

    extractor: Literal["builtin", "wikiextractor", "resiliparse", "trafilatura"] = Field(
        "builtin",
        description="What turns markup into text. For `warc` and `html`, `builtin` is `resiliparse`, and `trafilatura` "
        "is slower and more exact. For `wikipedia`, `wikiextractor` runs that program, to reproduce an older corpus.",
    )
    keep_titles: bool = Field(False, description="Begin each article with its title, as a paragraph of its own.")
    keep_headings: bool = Field(True, description="Keep the headings of an article's non-empty sections.")
    keep_lists: bool = Field(True, description="Keep an article's list items, one on each line.")
    chinese_variant: Literal["simplified", "traditional"] = Field(
        "simplified", description="Which side of Chinese variant markup such as `-{zh-hans:…;zh-hant:…}-` to keep."
    )
    template_files: Strings = Field(
        [], description="YAML files that add to or replace the built-in rules for wiki templates."
    )


class WikiextractorLayout(Section):
    """The documents in WikiExtractor's files, `AA/wiki_00` and so on."""

    records: Literal["doc", "json"] = Field("doc", description="`<doc>` elements, or one JSON object on each line.")
    file_mb: float = Field(1, gt=0, description="The size of a file. A larger document gets a file of its own.")
