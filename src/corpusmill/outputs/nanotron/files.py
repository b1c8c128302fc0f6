"""The metadata and the index of a `.ds` file."""

from pathlib import Path

import numpy as np

from corpusmill.outputs.common.damage import expect
from corpusmill.outputs.common.facts import TokenFileFacts
from corpusmill.outputs.common.token_files import check_tokens, read_numbers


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
