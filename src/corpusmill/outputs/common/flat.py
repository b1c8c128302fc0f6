"""Writing token files that have little or no index."""

from typing import BinaryIO

import numpy as np

from corpusmill.outputs.common.facts import TokenFileFacts, token_counts
from corpusmill.outputs.common.plain_tokens import PlainTokens
from corpusmill.outputs.settings import UINT16_IDS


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
    return TokenFileFacts(dtype, tokens.eod_id, **token_counts(tokens.by_source, tokens.vocab_size))
