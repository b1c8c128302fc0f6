"""Each document's ids and then an end token: what Megatron, Nanotron, nanoGPT and, shifted by one, llm.c all hold."""

from collections.abc import Iterator, Mapping
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import numpy as np
from numpy.typing import NDArray

from corpusmill.outputs.common.facts import TokenFileFacts, TokenTally
from corpusmill.outputs.common.megatron_index import Index
from corpusmill.outputs.common.token_files import read_numbers, with_marks
from corpusmill.outputs.settings import UINT16_IDS

Numbers = NDArray[Any]


class PlainTokens(NamedTuple):
    eod_id: int
    vocab_size: int
    #: Pairs of the next tokens and of the next documents' ends, counted from the first token. Either may be empty.
    #: No end comes later than its document's last token. Under a loss mask, an id without loss is its complement.
    runs: Iterator[tuple[Numbers, Numbers]]
    #: Complete once the runs have been read.
    tally: TokenTally
    #: Likewise, as in `TokenCounts`.
    encoded: Mapping[str, Mapping[str, int]]

    def counts(self) -> dict[str, Any]:
        """The fields of `TokenCounts`, once the runs have been read."""
        return self.tally.fields(self.vocab_size, self.encoded)


def stored_tokens(tokens: Path, index: Path | None, facts: TokenFileFacts) -> PlainTokens:
    """The tokens in a shard's files of another output. Without an index, each end token ends a document."""
    assert facts.eod_id is not None
    blocks = _blocks(tokens, facts)
    runs = _indexed(blocks, _listed_ends(index)) if index else _delimited(blocks, facts.eod_id)
    return PlainTokens(facts.eod_id, facts.vocab_size, runs, TokenTally(facts), facts.encoded)


def _blocks(path: Path, facts: TokenFileFacts) -> Iterator[Numbers]:
    width = np.dtype(facts.dtype).itemsize
    if not (header := path.stat().st_size - facts.tokens * width):
        return read_numbers(path, facts.dtype, facts.tokens)
    # A file with a header is llm.c's, whose first end token belongs at the end.
    return chain(read_numbers(path, facts.dtype, facts.tokens - 1, header + width), [np.array([facts.eod_id])])


def _listed_ends(index: Path) -> Iterator[Numbers]:
    """The token count after each document, from Megatron's or Nanotron's index."""
    if index.suffix == ".idx":
        return Index(index).sequence_ends()
    return read_numbers(index, "<i8", index.stat().st_size // 8)


def _indexed(blocks: Iterator[Numbers], listed: Iterator[Numbers]) -> Iterator[tuple[Numbers, Numbers]]:
    last_tokens = (ends - 1 for ends in listed)
    return ((block, inside + 1) for _, block, inside in with_marks(blocks, last_tokens))


def _delimited(blocks: Iterator[Numbers], eod_id: int) -> Iterator[tuple[Numbers, Numbers]]:
    start = 0
    for block in blocks:
        yield block, start + np.flatnonzero(block == eod_id) + 1
        start += len(block)


def without_end_tokens(tokens: PlainTokens) -> PlainTokens:
    """Stored tokens without the last of each document. Only the counts by source are kept."""

    def runs() -> Iterator[tuple[Numbers, Numbers]]:
        start = dropped = 0
        for ids, ends in tokens.runs:
            yield np.delete(ids, ends - start - 1), ends - dropped - np.arange(1, len(ends) + 1)
            start, dropped = start + len(ids), dropped + len(ends)

    tally = TokenTally()
    tally.by_source = tokens.tally.by_source - tokens.tally.documents()
    return tokens._replace(runs=runs(), tally=tally)


def stretches(tokens: PlainTokens, size: int) -> Iterator[tuple[Numbers, Numbers]]:
    """So many `int32` tokens at a time and then the rest, each with the places in it where documents start.

    Each stretch overwrites the one before, since fresh memory would cost more than all the copying.
    """
    ids, count, passed = np.empty(size, np.int32), 0, 0
    starts = [np.zeros(1, np.int64)]
    for more, ends in tokens.runs:
        starts.append(ends - passed)
        while len(more) >= (room := size - count):
            ids[count:], more = more[:room], more[room:]
            known = np.concatenate(starts)
            yield ids, known[known < size]
            starts, count, passed = [known[known >= size] - size], 0, passed + size
        ids[count : count + len(more)] = more
        count += len(more)
    if count:
        known = np.concatenate(starts)
        yield ids[:count], known[known < count]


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
    return TokenFileFacts(dtype, tokens.eod_id, **tokens.counts())
