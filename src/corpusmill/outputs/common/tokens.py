"""A shard as token ids, and the steps that all token files share."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import DTypeLike, NDArray

from corpusmill.corpus.tables import id_words
from corpusmill.errors import UserError
from corpusmill.outputs.common.plain_tokens import PlainTokens
from corpusmill.outputs.common.shard import InputShard
from corpusmill.outputs.common.token_files import BLOCK
from corpusmill.tokenizer.encoder import Encoder


@dataclass
class Encoded:
    """Documents as runs of sequences: one sequence each, or one per sentence."""

    ids: NDArray[np.uint32]
    #: Tokens in each sequence.
    lengths: NDArray[np.int64]
    #: Sequences in each document, at least one.
    sequences: NDArray[np.int64]
    #: Half of each document's id. Copies of a repeated document share it.
    identities: NDArray[np.uint64]

    @property
    def document_lengths(self) -> NDArray[np.int64]:
        return np.diff(np.cumsum(self.lengths)[np.cumsum(self.sequences) - 1], prepend=0)


@dataclass(frozen=True)
class Frame:
    """The ids to put before and after each document."""

    before: int | None = None
    after: int | None = None

    @property
    def size(self) -> int:
        return (self.before is not None) + (self.after is not None)

    def lengths(self, encoded: Encoded) -> NDArray[np.int64]:
        """The lengths of the sequences, once their documents are framed."""
        lengths, last = encoded.lengths.copy(), np.cumsum(encoded.sequences) - 1
        lengths[last - encoded.sequences + 1] += self.before is not None
        lengths[last] += self.after is not None
        return lengths

    def blocks(self, encoded: Encoded, dtype: DTypeLike) -> Iterator[NDArray[Any]]:
        """The framed documents."""
        sizes = encoded.document_lengths
        ends, present = np.cumsum(sizes), [self.before is not None, self.after is not None]
        places = np.column_stack([ends - sizes, ends])[:, present].ravel()
        marks = np.tile(np.array([self.before or 0, self.after or 0], dtype)[present], len(ends))
        for start in range(0, len(encoded.ids) + 1, BLOCK):
            inside = slice(*np.searchsorted(places, [start, start + BLOCK]))
            yield np.insert(encoded.ids[start : start + BLOCK].astype(dtype), places[inside] - start, marks[inside])


def encode_texts(texts: pa.Array, identities: NDArray[np.uint64], encoder: Encoder, *, by_sentence: bool) -> Encoded:
    sequences = np.ones(len(texts), np.int64)
    if by_sentence:
        # Compiling its patterns is a cost that document-level jobs can do without.
        from corpusmill.outputs.common.sentences import split_column

        texts, sequences = split_column(texts)
    ids, lengths = encoder.encode(texts)
    encoder.check(texts, ids, lengths)
    return Encoded(ids, lengths, sequences, identities)


def identities_of(batch: pa.RecordBatch) -> NDArray[np.uint64]:
    return id_words(batch["id"])[:, 0].copy()


def encode_shard(
    shard: InputShard, encoder: Encoder, by_source: Counter[str], *, by_sentence: bool = False, added: int = 0
) -> Iterator[Encoded]:
    """Counts the tokens in `by_source`, with `added` more for each document."""
    for batch in shard.batches("source", any_batches=not by_sentence):
        encoded = encode_texts(batch["text"], identities_of(batch), encoder, by_sentence=by_sentence)
        sizes = encoded.document_lengths + added
        shard.enter(batch, no_tokens=sizes == 0)
        for source, tokens in zip(batch["source"].to_pylist(), sizes.tolist(), strict=True):
            by_source[source] += tokens
        yield encoded
    print(f"{shard.account.read.documents:,} documents, {by_source.total():,} tokens ({encoder.name})")


def encoded_tokens(shard: InputShard, encoder: Encoder) -> PlainTokens:
    eod_id, by_source = end_of_document(encoder), Counter[str]()
    frame, dtype = Frame(after=eod_id), np.min_scalar_type(max(256, encoder.vocab_size - 1))

    def runs() -> Iterator[tuple[NDArray[Any], NDArray[Any]]]:
        count = 0
        for encoded in encode_shard(shard, encoder, by_source, added=frame.size):
            ends = count + np.cumsum(frame.lengths(encoded))
            count = int(ends[-1])
            yield ends[:0], ends
            yield from ((block, ends[:0]) for block in frame.blocks(encoded, dtype))

    return PlainTokens(eod_id, encoder.vocab_size, runs(), by_source)


def end_of_document(encoder: Encoder) -> int:
    if encoder.eod_id is None:
        raise UserError("The tokenizer has no end-of-document token. Name one with `tokenizer.eod_token`.")
    return encoder.eod_id
