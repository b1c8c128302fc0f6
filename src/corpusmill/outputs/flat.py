"""Token files with little or no index: nanoGPT's, llm.c's and Nanotron's."""

from pathlib import Path
from typing import BinaryIO

import numpy as np

from corpusmill.base.errors import UserError
from corpusmill.config.outputs import UINT16_IDS
from corpusmill.outputs.checks import expect
from corpusmill.outputs.facts import TokenFileFacts
from corpusmill.outputs.plain_tokens import LLMC_HEADER_BYTES, PlainTokens
from corpusmill.outputs.token_files import check_tokens, read_numbers

#: The magic number and version of its GPT-2 and Llama 3 files.
_LLMC_KINDS = {"uint16": (20240520, 1), "uint32": (20240801, 7)}
#: Its loader in C holds a file's offsets in an `int`, and the header holds the count in one.
_MOST_LLMC_TOKENS = {"uint16": (2**31 - LLMC_HEADER_BYTES) // 2, "uint32": 2**31 - 1}


def write_tokens(
    tokens: PlainTokens, file: BinaryIO, *, delimiter_first: bool = False, ends: BinaryIO | None = None
) -> TokenFileFacts:
    """Write the shard with a delimiter for each document, and to `ends` the token count after each."""
    dtype = "uint16" if tokens.vocab_size <= UINT16_IDS else "uint32"
    if delimiter_first:
        file.write(np.array([tokens.eod_id], dtype).data)
    for ids, document_ends in tokens.runs:
        file.write(ids.astype(dtype, copy=False).data)
        if ends is not None:
            ends.write(document_ends.astype("<u8").data)
    if delimiter_first:
        file.truncate(file.tell() - np.dtype(dtype).itemsize)
    by_source = dict(tokens.by_source)
    return TokenFileFacts(
        dtype, tokens.eod_id, tokens=sum(by_source.values()), vocab_size=tokens.vocab_size, tokens_by_source=by_source
    )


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


def nanotron_metadata(facts: TokenFileFacts) -> str:
    """The tokenizer's name and the token width, the token count, and that count for people to read.

    Nanotron compares the name with its config's. A relative one keeps the bytes the same wherever the folder is.
    """
    tokens = facts.tokens
    power = min((len(str(tokens)) - 1) // 3, 4)
    rounded = f"{tokens / 1000**power:.3g} {('', 'k', 'M', 'G', 'T')[power]}T"
    return f"tokenizer|{np.dtype(facts.dtype).itemsize}\n{tokens}\n{rounded}"


def check_nanotron(tokens: Path, index: Path, facts: TokenFileFacts, documents: int) -> None:
    expect(index.stat().st_size == 8 * documents, index, f"it does not list {documents:,} documents")
    last = np.fromfile(index, "<u8", 1, offset=8 * (documents - 1))
    expect(last[0] == facts.tokens, index, "it does not end with the last token")
    check_tokens(tokens, facts, (ends - 1 for ends in read_numbers(index, "<i8", documents)))
