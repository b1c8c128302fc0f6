"""Removal of duplicates and of evaluation data."""

from typing import Literal

from corpusmill.base.settings import Field, Section, Strings

Method = Literal["exact", "near", "none"]


class SourceDedup(Section):
    method: Method | None = Field(None, description="This source's method, in place of `dedup.method`.")


class Dedup(Section):
    method: Method = Field(
        "exact",
        description="`exact` removes texts that differ at most in white space, and `near` similar ones too. The "
        "earliest copy stays.",
    )
    threshold: float = Field(
        0.7, ge=0.4, le=1, description="For `near`: the Jaccard similarity from which two documents are copies."
    )
    ngram: int = Field(5, ge=1, le=50, description="For `near`: the words in a shingle.")
    band_jobs: int = Field(
        4, ge=1, le=64, description="For `near`: the jobs that share the MinHash bands. Does not change the results."
    )
    decontaminate: Strings = Field(
        [], description="Evaluation files, folders and globs. Documents that quote one of their items are dropped."
    )
    decontaminate_fields: Strings = Field(
        [], description="The fields or columns of those files to read, such as `question`. By default, all."
    )
    decontaminate_ngram: int = Field(13, ge=2, le=100, description="The words in a row that make such a quotation.")
