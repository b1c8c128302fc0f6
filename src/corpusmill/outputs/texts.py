"""A shard's documents, read without ever turning a large one into a single Python string."""

from collections.abc import Iterable, Iterator
from itertools import pairwise

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from corpusmill.corpus.tables import id_words, read_batches, text_offsets, text_sizes
from corpusmill.jobs.job import Job
from corpusmill.jobs.ledger import Tally

#: One emoji makes Python spend four bytes on every character of a string.
PIECE_BYTES = 1_000_000
_PLACES_TO_CUT = (b"\n", b" ", "。".encode())


def shard_batches(job: Job, columns: Iterable[str] = ()) -> Iterator[pa.RecordBatch]:
    """`id`, `text` and `columns` of the job's shard. Pass each batch to `enter`."""
    return read_batches(job.paths.shard(job.names[0]), ["id", "text", *columns])


def enter(job: Job, batch: pa.RecordBatch, **dropped: NDArray[np.bool_]) -> None:
    """Enter a batch in the shard's account. Each keyword is a reason, with the documents that it leaves out."""
    account, kept = job.ledger.account(job.names[0]), np.ones(len(batch), np.bool_)
    ids, sizes = id_words(batch["id"]), text_sizes(batch["text"])
    for reason, rows in dropped.items():
        account.drop(reason, Tally.of(ids[rows], sizes[rows]))
        kept &= ~rows
    account.read += Tally.of(ids, sizes)
    account.kept += Tally.of(ids[kept], sizes[kept])


def in_pieces(texts: pa.Array) -> Iterator[Iterable[str]]:
    """Each text as consecutive strings: one, unless it is larger than `PIECE_BYTES`."""
    data = memoryview(texts.buffers()[2] or b"")
    for start, end in pairwise(text_offsets(texts).tolist()):
        yield (str(data[start:end], "utf-8"),) if end - start <= PIECE_BYTES else _pieces(data[start:end])


def _pieces(data: memoryview) -> Iterator[str]:
    while len(data) > PIECE_BYTES:
        cut = _last_cut(bytes(data[:PIECE_BYTES]))
        yield str(data[:cut], "utf-8")
        data = data[cut:]
    yield str(data, "utf-8")


def _last_cut(head: bytes) -> int:
    for mark in _PLACES_TO_CUT:
        if (place := head.rfind(mark)) > len(head) // 2:
            # White space goes with what follows it, a full stop with what precedes it.
            return place if mark.isspace() else place + len(mark)
    return next(place for place in reversed(range(len(head))) if head[place] & 0xC0 != 0x80)
