"""The deliverables."""

from pydantic import Field

from corpusmill.config.base import Section


class Megatron(Section):
    merge: bool = Field(False, description="Also join each split's shards into one dataset.")


class Jsonl(Section):
    """The documents as JSON lines."""


class Outputs(Section):
    megatron: Megatron | None = Field(None, description="Megatron's `.bin` and `.idx` files.")
    jsonl: Jsonl | None = Field(None, description="The documents as JSON lines.")

    @property
    def need_tokenizer(self) -> bool:
        return self.megatron is not None
