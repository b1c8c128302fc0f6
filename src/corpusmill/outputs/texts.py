"""A shard's documents, read without ever turning a large one into a single Python string."""

from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from corpusmill.corpus.accounts import Tally
from corpusmill.corpus.tables import id_words, read_batches
from corpusmill.jobs.job import Job
from corpusmill.text.arrays import text_sizes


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
