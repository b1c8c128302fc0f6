"""What the well-known rank files do not say themselves: their patterns and special tokens."""

import hashlib
from base64 import b64encode
from collections.abc import Mapping
from dataclasses import dataclass

from corpusmill.tokenizer.split_patterns import GPT2, GPT4, O200K


@dataclass(frozen=True)
class KnownRanks:
    name: str
    sha256: str
    pattern: str
    #: By id. The last one gives the vocabulary its size.
    special_tokens: Mapping[int, str]


OPENAI = (
    KnownRanks(
        "r50k_base", "306cd27f03c1a714eca7108e03d66b7dc042abe8c258b44c199a7ed9838dd930", GPT2, {50256: "<|endoftext|>"}
    ),
    KnownRanks(
        "p50k_base", "94b5ca7dff4d00767bc256fdd1b27e5b17361d7b8a5f968547f9f23eb70d2069", GPT2, {50256: "<|endoftext|>"}
    ),
    KnownRanks(
        "cl100k_base",
        "223921b76ee99bde995b7ff738513eef100fb51d18c93597a113bcffe865b2a7",
        GPT4,
        {
            100257: "<|endoftext|>",
            100258: "<|fim_prefix|>",
            100259: "<|fim_middle|>",
            100260: "<|fim_suffix|>",
            100276: "<|endofprompt|>",
        },
    ),
    KnownRanks(
        "o200k_base",
        "446a9538cb6c348e3516120d7c08b09f57c36495e2acfffe59a5bf8b0cfb1a2d",
        O200K,
        {199999: "<|endoftext|>", 200018: "<|endofprompt|>"},
    ),
)
META = (
    KnownRanks(
        "Llama 3",
        "82e9d31979e92ab929cd544440f129d9ecd797b69e327f80f17e1c50d5551b55",
        GPT4,
        {
            128000: "<|begin_of_text|>",
            128001: "<|end_of_text|>",
            128004: "<|finetune_right_pad_id|>",
            128006: "<|start_header_id|>",
            128007: "<|end_header_id|>",
            128008: "<|eom_id|>",
            128009: "<|eot_id|>",
            128010: "<|python_tag|>",
            128255: "<|reserved_special_token_245|>",
        },
    ),
    KnownRanks(
        "Llama 4",
        "d0bdbaf59b0762c8c807617e2d8ea51420eb1b1de266df2495be755c8e0ed6ed",
        O200K,
        {
            200000: "<|begin_of_text|>",
            200001: "<|end_of_text|>",
            200002: "<|fim_prefix|>",
            200003: "<|fim_middle|>",
            200004: "<|fim_suffix|>",
            200005: "<|header_start|>",
            200006: "<|header_end|>",
            200007: "<|eom|>",
            200008: "<|eot|>",
            200018: "<|finetune_right_pad|>",
            202047: "<|reserved_special_token_903|>",
        },
    ),
)
KNOWN = (*OPENAI, *META)


def recognise(ranks: Mapping[bytes, int]) -> KnownRanks | None:
    """The known rank file that this is, if any. Neither its name nor its line endings count."""
    lines = (b"%b %d\n" % (b64encode(token), ranks[token]) for token in sorted(ranks, key=ranks.__getitem__))
    sha256 = hashlib.sha256(b"".join(lines)).hexdigest()
    return next((known for known in KNOWN if known.sha256 == sha256), None)
