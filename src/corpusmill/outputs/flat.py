"""Token files with little or no index: nanoGPT's, llm.c's and Nanotron's."""

from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from corpusmill.base.errors import UserError
from corpusmill.config.outputs import UINT16_IDS
from corpusmill.jobs.job import Job
from corpusmill.outputs.checks import expect
from corpusmill.outputs.tokens import Frame, check_tokens, encode_shard, end_of_document, read_numbers
from corpusmill.tokenizer.encoder import Encoder

LLMC_HEADER_BYTES = 1024
#: The magic number and version of its GPT-2 and Llama 3 files.
_LLMC_KINDS = {"uint16": (20240520, 1), "uint32": (20240801, 7)}


def write_tokens(
    job: Job, encoder: Encoder, file: BinaryIO, *, delimiter_first: bool = False, ends: BinaryIO | None = None
) -> None:
    """Write the job's shard with a delimiter for each document, and to `ends` the token count after each."""
    dtype, delimiter = "uint16" if encoder.vocab_size <= UINT16_IDS else "uint32", end_of_document(encoder)
    frame = Frame(before=delimiter) if delimiter_first else Frame(after=delimiter)
    tokens = 0
    for encoded in encode_shard(job, encoder, added=frame.size):
        so_far = tokens + np.cumsum(frame.write(encoded, file, dtype))
        tokens = int(so_far[-1])
        if ends is not None:
            ends.write(so_far.astype("<u8").data)
    job.ledger.notes |= {"dtype": dtype, "eod_id": delimiter}


def llmc_header(notes: dict[str, Any]) -> bytes:
    if notes["tokens"] >= 2**31:
        raise UserError(f"A shard has {notes['tokens']:,} tokens, but llm.c counts to 2^31. Raise `shards.count`.")
    return np.array([*_LLMC_KINDS[notes["dtype"]], notes["tokens"]], "<i4").tobytes().ljust(LLMC_HEADER_BYTES, b"\0")


def check_llmc(path: Path, notes: dict[str, Any]) -> None:
    with path.open("rb") as file:
        expect(file.read(LLMC_HEADER_BYTES) == llmc_header(notes), path, "its header is not the one written")
    check_tokens(path, notes, [np.zeros(1, np.int64)], header_bytes=LLMC_HEADER_BYTES)


def nanotron_metadata(notes: dict[str, Any]) -> str:
    """The tokenizer's name and the token width, the token count, and that count for people to read.

    Nanotron compares the name with its config's. A relative one keeps the bytes the same wherever the folder is.
    """
    tokens = notes["tokens"]
    power = min((len(str(tokens)) - 1) // 3, 4)
    rounded = f"{tokens / 1000**power:.3g} {('', 'k', 'M', 'G', 'T')[power]}T"
    return f"tokenizer|{np.dtype(notes['dtype']).itemsize}\n{tokens}\n{rounded}"


def check_nanotron(tokens: Path, index: Path, notes: dict[str, Any], documents: int) -> None:
    expect(index.stat().st_size == 8 * documents, index, f"it does not list {documents:,} documents")
    last = np.fromfile(index, "<u8", 1, offset=8 * (documents - 1))
    expect(last[0] == notes["tokens"], index, "it does not end with the last token")
    check_tokens(tokens, notes, (ends - 1 for ends in read_numbers(index, "<i8", documents)))
