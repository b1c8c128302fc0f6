"""A shard as token ids, and the steps that all token files share."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
from numpy.typing import DTypeLike, NDArray

from corpusmill.base.errors import UserError
from corpusmill.corpus.tables import id_words
from corpusmill.outputs.checks import expect
from corpusmill.outputs.facts import TokenFileFacts
from corpusmill.outputs.shard import InputShard
from corpusmill.tokenizer.encoder import Encoder

BLOCK = 1 << 17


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

    def write(self, encoded: Encoded, file: BinaryIO, dtype: DTypeLike) -> NDArray[np.int64]:
        """Append the framed documents to `file`, and return the lengths that their sequences have there."""
        lengths, sizes = encoded.lengths.copy(), encoded.document_lengths
        last, ends = np.cumsum(encoded.sequences) - 1, np.cumsum(sizes)
        lengths[last - encoded.sequences + 1] += self.before is not None
        lengths[last] += self.after is not None
        present = [self.before is not None, self.after is not None]
        places = np.column_stack([ends - sizes, ends])[:, present].ravel()
        marks = np.tile(np.array([self.before or 0, self.after or 0], dtype)[present], len(ends))
        for start in range(0, len(encoded.ids) + 1, BLOCK):
            inside = slice(*np.searchsorted(places, [start, start + BLOCK]))
            block = encoded.ids[start : start + BLOCK].astype(dtype)
            file.write(np.insert(block, places[inside] - start, marks[inside]).data)
        return lengths


def encode_texts(texts: pa.Array, identities: NDArray[np.uint64], encoder: Encoder, *, by_sentence: bool) -> Encoded:
    sequences = np.ones(len(texts), np.int64)
    if by_sentence:
        # Compiling its patterns is a cost that document-level jobs can do without.
        from corpusmill.outputs.sentences import split_column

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
    for batch in shard.batches("source"):
        encoded = encode_texts(batch["text"], identities_of(batch), encoder, by_sentence=by_sentence)
        sizes = encoded.document_lengths + added
        shard.enter(batch, no_tokens=sizes == 0)
        for source, tokens in zip(batch["source"].to_pylist(), sizes.tolist(), strict=True):
            by_source[source] += tokens
        yield encoded
    print(f"{shard.account.read.documents:,} documents, {by_source.total():,} tokens ({encoder.name})")


def token_file_facts(by_source: Counter[str], encoder: Encoder, dtype: str, eod_id: int | None) -> TokenFileFacts:
    return TokenFileFacts(
        dtype, eod_id, tokens=by_source.total(), vocab_size=encoder.vocab_size, tokens_by_source=dict(by_source)
    )


def end_of_document(encoder: Encoder) -> int:
    if encoder.eod_id is None:
        raise UserError("The tokenizer has no end-of-document token. Name one with `tokenizer.eod_token`.")
    return encoder.eod_id


def read_numbers(path: Path, dtype: DTypeLike, count: int, offset: int = 0) -> Iterator[NDArray[Any]]:
    """`count` numbers from a file. Unlike a memory map, this does not add the file to the job's resident memory."""
    with path.open("rb") as file:
        file.seek(offset)
        for start in range(0, count, BLOCK):
            wanted = min(BLOCK, count - start)
            block = np.fromfile(file, dtype, wanted)
            expect(len(block) == wanted, path, "it ends early")
            yield block


def check_tokens(
    path: Path, facts: TokenFileFacts, marks: Iterable[NDArray[np.integer]] = (), *, header_bytes: int = 0
) -> None:
    """Raise unless the file holds the recorded tokens, with the recorded `eod_id` at each of the ascending `marks`."""
    dtype, tokens = np.dtype(facts.dtype), facts.tokens
    expect(path.stat().st_size == header_bytes + tokens * dtype.itemsize, path, f"it does not hold {tokens:,} tokens")
    upcoming, pending, start = iter(marks), np.empty(0, np.int64), 0
    for block in read_numbers(path, dtype, tokens, header_bytes):
        expect(block.min() >= 0 and block.max() < facts.vocab_size, path, "it has an id outside the vocabulary")
        end = start + len(block)
        while (not len(pending) or pending[-1] < end) and (more := next(upcoming, None)) is not None:
            pending = np.concatenate([pending, more.astype(np.int64)])
        inside, pending = np.split(pending, [np.searchsorted(pending, end)])
        expect(np.all(block[inside - start] == facts.eod_id), path, "a document lacks its end token")
        start = end
