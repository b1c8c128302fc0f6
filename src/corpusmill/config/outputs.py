"""The deliverables."""

import re
from typing import Annotated, Any, Literal, Self

from corpusmill.base.settings import AfterValidator, BeforeValidator, Field, Section, model_validator
from corpusmill.config.wiki import WikiextractorLayout

#: The outputs that hold tokens. The first one that is on gives the report its token counts.
TOKEN_OUTPUTS = ("megatron", "nanotron", "llmc", "nanogpt", "packed", "bert", "electra")
UINT16_IDS = 1 << 16
#: Megatron's own limit for 16-bit tokens, a little short of what they can hold.
MEGATRON_NARROW_BELOW = 65_500
#: Megatron keeps six files open for each dataset, and a process may usually have 1,024.
_MOST_UNMERGED_SHARDS = 128
#: Flags of BERT's and ELECTRA's scripts, with the settings that do their work here.
_TOKENIZER_FLAGS = {
    "vocab_file": "tokenizer.load",
    "do_lower_case": "tokenizer.lowercase",
    "do_strip_accents": "tokenizer.strip_accents",
}


def _usable_in_file_names(name: str) -> str:
    if not re.fullmatch(r"\w[\w.+-]*", name):
        raise ValueError("The name starts file names. Use letters, digits, `_`, `.`, `+` and `-` only.")
    if "train" in name or "test" in name or "_val" in name:
        raise ValueError("Trainers tell the splits apart by `train`, `test` and `_val`. Choose a name without them.")
    return name


def _number_as_list(value: object) -> object:
    return [value] if isinstance(value, int) else value


DatasetName = Annotated[str, AfterValidator(_usable_in_file_names)]
SequenceLength = Annotated[int, Field(ge=8, le=8192)]


class Megatron(Section):
    merge: bool | None = Field(
        None,
        description="Also join each split's shards into one dataset. Unset joins over 128 training shards. Several "
        "held-out shards are always joined.",
    )
    by_source: bool = Field(
        False, description="Also write each source's documents once, as datasets that Megatron blends by weight."
    )
    split_sentences: bool = Field(False, description="Make each sentence a sequence, for Megatron's BERT and T5.")
    append_eod: bool | None = Field(
        None, description="End each document with the end-of-document token. Unset means yes, unless `split_sentences`."
    )
    prepend_bos: bool = Field(False, description="Start each document with the tokenizer's BOS token.")
    dtype: Literal["auto", "uint16", "int32"] = Field(
        "auto", description="The width of a token. `auto` is uint16 below 65,500 ids, as in Megatron."
    )

    def needs_merging(self, training_shards: int) -> bool:
        """Whether the flags would otherwise name too many datasets. With `by_source` they name no shard."""
        return training_shards > _MOST_UNMERGED_SHARDS and not self.by_source

    def merges_training(self, training_shards: int) -> bool:
        return self.needs_merging(training_shards) if self.merge is None else self.merge

    @property
    def ends_documents(self) -> bool:
        return not self.split_sentences if self.append_eod is None else self.append_eod

    @property
    def suffix(self) -> str:
        """What Megatron's own preprocessing puts after a dataset's name."""
        return "_text_sentence" if self.split_sentences else "_text_document"

    @property
    def has_plain_documents(self) -> bool:
        """Whether its `.bin` holds each document's ids and an end token, and nothing else."""
        return self.ends_documents and not self.split_sentences and not self.prepend_bos


class Jsonl(Section):
    """The documents as JSON lines."""


class Parquet(Section):
    """The documents in Parquet, with a dataset card."""


class Text(Section):
    names: Literal["default", "nvidia"] = Field(
        "default", description="`nvidia` names the shards `<dataset>_training_0.txt` in place of `train_00000.txt`."
    )
    dataset: DatasetName = Field("corpus", description="The start of the file names under `names: nvidia`.")
    joined: bool = Field(False, description="Also write a document per line, for each source and for the corpus.")

    @property
    def prefix(self) -> str:
        """What comes before a shard's name."""
        return f"{self.dataset}_" if self.names == "nvidia" else ""


class _Examples(Section):
    @model_validator(mode="before")
    @classmethod
    def _point_to_the_tokenizer(cls, value: object) -> object:
        for flag, setting in _TOKENIZER_FLAGS.items():
            if isinstance(value, dict) and flag in value:
                raise ValueError(f"`{flag}` belongs to the tokenizer, which all outputs share. Set `{setting}`.")
        return value


class Bert(_Examples):
    max_seq_length: Annotated[list[SequenceLength], BeforeValidator(_number_as_list)] = Field(
        [128], min_length=1, description="Tokens per example: one length, or several such as `[128, 512]`."
    )
    max_predictions_per_seq: Annotated[list[Annotated[int, Field(ge=1)]] | None, BeforeValidator(_number_as_list)] = (
        Field(None, description="Most masked tokens per example, for each length. Unset means 20 at 128 and 80 at 512.")
    )
    masked_lm_prob: float = Field(0.15, gt=0, lt=1, description="Share of the tokens to mask.")
    short_seq_prob: float = Field(
        0.1, ge=0, le=1, description="Share of the pairs that aim at a random shorter length."
    )
    dupe_factor: int = Field(5, ge=1, le=1000, description="Passes over the text, each with new pairs and masks.")
    do_whole_word_mask: bool = Field(False, description="Mask all pieces of a word together.")
    random_seed: int | None = Field(None, ge=0, description="Seeds pairs, masks and order. Unset means `seed`.")
    container: Literal["tfrecord", "hdf5", "parquet"] = Field(
        "tfrecord", description="Google's TFRecords, NVIDIA's HDF5, or Parquet for Hugging Face `datasets`."
    )
    examples: Literal["masked", "unmasked", "packed"] = Field(
        "masked",
        description="`masked` pairs; or, in Parquet for dynamic masking, `unmasked` pairs or `packed` running text.",
    )
    equal_shards: bool = Field(
        False, description="Give every shard of a split as many examples as its fullest, by repeating some."
    )
    dataset: DatasetName = Field("corpus", description="The start of the file names.")

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if len(set(self.max_seq_length)) < len(self.max_seq_length):
            raise ValueError("`max_seq_length` lists a length twice. Remove one.")
        if self.max_predictions_per_seq is not None and len(self.max_predictions_per_seq) != len(self.max_seq_length):
            raise ValueError("Give one `max_predictions_per_seq` for each `max_seq_length`, such as `[20, 80]`.")
        if any(predictions > length for length, predictions in self.predictions.items()):
            raise ValueError("An example cannot have more predictions than tokens. Lower `max_predictions_per_seq`.")
        if self.examples != "masked" and self.container != "parquet":
            raise ValueError(f"The trainers that read {self.container} need masks. Set `container: parquet`.")
        if self.examples != "masked" and self.do_whole_word_mask:
            raise ValueError("These examples get their masks in the trainer. Remove `do_whole_word_mask`.")
        return self

    @property
    def predictions(self) -> dict[int, int]:
        """The room for masked tokens at each length. The margin of 25/24 gives the customary 20 and 80."""
        fitting = (min(length, max(1, round(length * self.masked_lm_prob * 25 / 24))) for length in self.max_seq_length)
        return dict(zip(self.max_seq_length, self.max_predictions_per_seq or fitting, strict=True))


class Electra(_Examples):
    max_seq_length: SequenceLength = Field(128, description="Tokens per example.")
    blanks_separate_docs: bool = Field(True, description="`false` lets an example run on into the next document.")


class Nanogpt(Section):
    """One file of bare 16-bit tokens per split."""


class Llmc(Section):
    dataset: DatasetName = Field("corpus", description="The start of the file names.")


class Nanotron(Section):
    """A `.ds` file with its index and metadata per shard."""


class Packed(Section):
    seq_length: int = Field(2048, ge=2, le=1 << 22, description="Tokens per row.")


class Outputs(Section):
    megatron: Megatron | None = Field(None, description="Megatron's `.bin` and `.idx` files.")
    jsonl: Jsonl | None = Field(None, description="The documents as JSON lines.")
    parquet: Parquet | None = Field(None, description="The documents in Parquet, for `datasets` and the Hub.")
    text: Text | None = Field(None, description="A sentence per line, a blank line between documents.")
    bert: Bert | None = Field(None, description="BERT's pretraining examples.")
    electra: Electra | None = Field(None, description="ELECTRA's TFRecords and vocabulary.")
    nanogpt: Nanogpt | None = Field(None, description="nanoGPT's `train.bin` and `val.bin`.")
    llmc: Llmc | None = Field(None, description="Token files for llm.c.")
    nanotron: Nanotron | None = Field(None, description="Nanotron's `.ds` files.")
    packed: Packed | None = Field(None, description="Rows of tokens of one length in Parquet, for `datasets`.")
    wikiextractor: WikiextractorLayout | None = Field(None, description="The documents in WikiExtractor's layout.")

    @model_validator(mode="before")
    @classmethod
    def _naming_turns_on(cls, value: object) -> object:
        """YAML reads `jsonl:` with nothing after it as null."""
        if isinstance(value, dict):
            return {name: {} if settings is None else settings for name, settings in value.items()}
        return value

    @model_validator(mode="after")
    def _not_empty(self) -> Self:
        if not self.model_fields_set:
            raise ValueError("No output is on. Add one, such as `megatron: {}` or `jsonl: {}`.")
        return self

    def options(self, output: str) -> Any:
        """An output's settings, or its defaults while it is off."""
        return getattr(self, output) or getattr(Outputs.restored({output: {}}), output)

    def with_merge_settled(self, training_shards: int) -> Self:
        if not self.megatron:
            return self
        merge = self.megatron.merges_training(training_shards)
        return self.model_copy(update={"megatron": self.megatron.model_copy(update={"merge": merge})})

    @property
    def with_tokens(self) -> list[str]:
        """The names of the token outputs that are on."""
        return [name for name in TOKEN_OUTPUTS if getattr(self, name) is not None]

    @property
    def need_tokenizer(self) -> bool:
        return bool(self.with_tokens)

    @property
    def need_wordpiece(self) -> bool:
        return self.bert is not None or self.electra is not None
