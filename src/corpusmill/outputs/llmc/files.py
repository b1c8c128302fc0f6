"""The header of llm.c's token files."""

from pathlib import Path

import numpy as np

from corpusmill.errors import UserError
from corpusmill.outputs.common.damage import expect
from corpusmill.outputs.common.facts import TokenFileFacts
from corpusmill.outputs.common.token_files import check_tokens

LLMC_HEADER_BYTES = 1024
#: The magic number and version of its GPT-2 and Llama 3 files.
_LLMC_KINDS = {"uint16": (20240520, 1), "uint32": (20240801, 7)}
#: Its loader in C holds a file's offsets in an `int`, and the header holds the count in one.
_MOST_LLMC_TOKENS = {"uint16": (2**31 - LLMC_HEADER_BYTES) // 2, "uint32": 2**31 - 1}


def check_llmc_size(dtype: str, tokens: int) -> None:
    if tokens > (most := _MOST_LLMC_TOKENS[dtype]):
        raise UserError(f"A shard has {tokens:,} tokens, and llm.c reads {most:,} at most. Raise `shards.count`.")


def llmc_header(dtype: str, tokens: int) -> bytes:
    return np.array([*_LLMC_KINDS[dtype], tokens], "<i4").tobytes().ljust(LLMC_HEADER_BYTES, b"\0")


def check_llmc(path: Path, facts: TokenFileFacts) -> None:
    with path.open("rb") as file:
        header = file.read(LLMC_HEADER_BYTES)
    expect(header == llmc_header(facts.dtype, facts.tokens), path, "its header is not the one written")
    check_tokens(path, facts, [np.zeros(1, np.int64)], header_bytes=LLMC_HEADER_BYTES)
