"""The tokenizer to train or load."""

from typing import Literal

from pydantic import Field

from corpusmill.config.base import Section


class Tokenizer(Section):
    train: Literal["bpe", "wordpiece", "unigram"] | None = Field(None, description="The kind of tokenizer to train.")
    load: str | None = Field(None, description="A tokenizer file, a folder or a Hub name.")
    vocab_size: int = Field(32000, ge=1, description="Entries in a trained vocabulary.")
