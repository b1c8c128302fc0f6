"""The files that can hold BERT's examples. Each has a writer, and a reader that counts the examples back."""

from collections.abc import Callable, Iterable
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from corpusmill.outputs.common.damage import damaged, expect
from corpusmill.outputs.common.examples import Features
from corpusmill.outputs.common.tfrecord import count_tfrecords, write_tfrecords

#: A writer holds a description of every row group until the end, so they must not be tiny.
_CHUNKS_PER_ROW_GROUP = 16


def write_hdf5(path: Path, chunks: Iterable[Features]) -> None:
    import h5py

    # The file is this job's own, and many cluster file systems refuse locks.
    with h5py.File(path, "w", locking=False) as file:
        for features in chunks:
            # NVIDIA's trainer finds the end of the predictions at the first position 0.
            del features["masked_lm_weights"]
            for name, column in features.items():
                if name not in file:
                    row = column.shape[1:]
                    layout = {"maxshape": (None, *row), "chunks": column.shape, "track_times": False}
                    packing = {"compression": "gzip", "compression_opts": 1, "shuffle": True}
                    file.create_dataset(name, (0, *row), column.dtype, **layout, **packing)
                dataset = file[name]
                dataset.resize(len(dataset) + len(column), axis=0)
                dataset[-len(column) :] = column


def count_hdf5(path: Path) -> int:
    import h5py

    with h5py.File(path, locking=False) as file:
        counts = {sum(len(dataset[chunk]) for chunk in dataset.iter_chunks()) for dataset in file.values()}
    expect(len(counts) == 1, path, "its datasets differ in length")
    return counts.pop()


def write_parquet(path: Path, chunks: Iterable[Features]) -> None:
    batches = map(_as_batch, chunks)
    first = next(batches)
    batches_again = chain([first], batches)
    with pq.ParquetWriter(path, first.schema, compression="zstd", write_page_checksum=True) as writer:
        while group := list(islice(batches_again, _CHUNKS_PER_ROW_GROUP)):
            writer.write_table(pa.Table.from_batches(group))


def _as_batch(features: Features) -> pa.RecordBatch:
    def column(values: np.ndarray) -> pa.Array:
        flat = pa.array(values.ravel())
        return flat if values.ndim == 1 else pa.FixedSizeListArray.from_arrays(flat, values.shape[1])

    return pa.record_batch({name: column(values) for name, values in features.items()})


def count_parquet(path: Path) -> int:
    with pq.ParquetFile(path, pre_buffer=False, page_checksum_verification=True) as file:
        return sum(len(file.read_row_group(group, use_threads=False)) for group in range(file.num_row_groups))


class Container(NamedTuple):
    write: Callable[[Path, Iterable[Features]], None]
    count: Callable[[Path], int]

    def check(self, path: Path, examples: int) -> None:
        try:
            found = self.count(path)
        except (OSError, pa.ArrowInvalid) as error:
            raise damaged(path, error) from error
        expect(found == examples, path, f"it has {found:,} examples in place of {examples:,}")


#: By the setting's value, which is also the files' extension.
CONTAINERS = {
    "tfrecord": Container(write_tfrecords, count_tfrecords),
    "hdf5": Container(write_hdf5, count_hdf5),
    "parquet": Container(write_parquet, count_parquet),
}
