"""Each document's ids and then an end token: what Megatron, Nanotron, nanoGPT and, shifted by one, llm.c all hold."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from corpusmill.outputs.facts import TokenFileFacts
from corpusmill.outputs.megatron_index import Index
from corpusmill.outputs.token_files import read_numbers

LLMC_HEADER_BYTES = 1024
Numbers = NDArray[Any]
_NONE = np.empty(0, np.int64)


class PlainTokens(NamedTuple):
    eod_id: int
    vocab_size: int
    #: Pairs of the next tokens and of the next documents' ends, counted from the first token. Either may be empty.
    runs: Iterator[tuple[Numbers, Numbers]]
    #: Complete once the runs have been read.
    by_source: Mapping[str, int]


def stored_tokens(files: Sequence[Path], facts: TokenFileFacts, *, has_header: bool) -> PlainTokens:
    """From one shard's files of another output. Only Megatron's have the ends, and only llm.c's a header."""
    assert facts.eod_id is not None
    tokens = next(file for file in files if file.suffix in (".bin", ".ds"))
    if has_header:  # Its first end token belongs at the end.
        start = LLMC_HEADER_BYTES + np.dtype(facts.dtype).itemsize
        blocks = chain(read_numbers(tokens, facts.dtype, facts.tokens - 1, start), [np.array([facts.eod_id])])
    else:
        blocks = chain(read_numbers(tokens, facts.dtype, facts.tokens))
    ends = (ends for file in files if file.suffix == ".idx" for ends in Index(file).sequence_ends())
    runs = chain(((block, _NONE) for block in blocks), ((_NONE, some) for some in ends))
    return PlainTokens(facts.eod_id, facts.vocab_size, runs, facts.tokens_by_source)
