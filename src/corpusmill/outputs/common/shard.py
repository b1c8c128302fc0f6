"""A shard as an output reads it."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from corpusmill.base.text.arrays import text_sizes
from corpusmill.corpus.tables import id_words
from corpusmill.engine.accounts import Account
from corpusmill.engine.running import RunningJob
from corpusmill.shuffle.shard_files import read_shard


@dataclass(frozen=True)
class InputShard:
    path: Path
    account: Account
    #: Where a round that is too large for memory is sorted.
    scratch: Path

    @property
    def name(self) -> str:
        return self.path.stem

    def batches(self, *columns: str, any_batches: bool = False) -> Iterator[pa.RecordBatch]:
        """The documents' `id`, `text` and `columns`. Pass each batch to `enter`."""
        return read_shard(self.path, ["id", "text", *columns], self.scratch, any_batches=any_batches)

    def enter(self, batch: pa.RecordBatch, **dropped: NDArray[np.bool_]) -> None:
        """Enter a batch in the account. Each keyword is a reason, with the documents that it leaves out."""
        self.account.enter(id_words(batch["id"]), text_sizes(batch["text"]), dropped)


def input_shard(job: RunningJob) -> InputShard:
    """The job's shard, which enters what is read of it in the job's account."""
    return InputShard(job.of("shard").file(), job.account(job.shard), job.scratch)
