"""A stable sort of Arrow batches that spills to disk past a budget."""

import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pyarrow as pa

from corpusmill.base.text.arrays import BATCH_BYTES
from corpusmill.shuffle.batching import buffered, join, pieces, row_sizes, taken

#: Runs merged at once. Each holds one piece in memory.
FAN_IN = 48


def sort_batches(
    batches: Iterable[pa.RecordBatch], key: str, budget_bytes: int, scratch: Path | None
) -> Iterator[pa.RecordBatch]:
    """The rows in the order of the integer column `key`. Memory peaks near twice the budget."""
    piece_bytes = max(1, min(BATCH_BYTES, budget_bytes // (2 * FAN_IN)))
    with ExitStack() as cleanup:
        spilled: list[Path] = []
        for buffer, last in buffered(batches, budget_bytes):
            if last and not spilled:
                yield from _in_order(buffer, key, BATCH_BYTES)
                return
            if not spilled:
                folder = cleanup.enter_context(tempfile.TemporaryDirectory(dir=scratch))
            spilled.append(_spill(_in_order(buffer, key, piece_bytes), buffer.schema, Path(folder, str(len(spilled)))))
            schema = buffer.schema
            del buffer
        while len(spilled) > FAN_IN:
            groups = [spilled[start : start + FAN_IN] for start in range(0, len(spilled), FAN_IN)]
            spilled = [_spill(_merge(group, key, piece_bytes), schema, Path(f"{group[0]}+")) for group in groups]
        yield from _merge(spilled, key, BATCH_BYTES)


def _in_order(batch: pa.RecordBatch, key: str, piece_bytes: int) -> Iterator[pa.RecordBatch]:
    order = np.argsort(batch[key].to_numpy(), kind="stable")
    for start, stop in pieces(row_sizes(batch)[order], piece_bytes):
        yield taken(batch, order[start:stop])


def _spill(batches: Iterable[pa.RecordBatch], schema: pa.Schema, path: Path) -> Path:
    options = pa.ipc.IpcWriteOptions(compression="lz4", use_threads=False)
    with pa.OSFile(str(path), "wb") as file, pa.ipc.new_stream(file, schema, options=options) as writer:
        for batch in batches:
            writer.write_batch(batch)
    return path


def _read_once(path: Path) -> Iterator[pa.RecordBatch]:
    with pa.OSFile(str(path)) as file:
        yield from pa.ipc.open_stream(file, options=pa.ipc.IpcReadOptions(use_threads=False))
    path.unlink()


def _merge(paths: list[Path], key: str, piece_bytes: int) -> Iterator[pa.RecordBatch]:
    readers = dict(enumerate(map(_read_once, paths)))
    heads = {run: next(reader) for run, reader in readers.items()}
    keys = {run: head[key].to_numpy() for run, head in heads.items()}
    while heads:
        # No unread row sorts before the smallest last key in memory. On a tie, the earlier run goes first.
        bound, leader = min((values[-1], run) for run, values in keys.items())
        ready = []
        for run in list(heads):
            count = int(keys[run].searchsorted(bound, "right" if run <= leader else "left"))
            if count:
                ready.append(heads[run].slice(0, count))
                heads[run], keys[run] = heads[run].slice(count), keys[run][count:]
        if (following := next(readers[leader], None)) is None:
            del heads[leader], keys[leader]
        else:
            heads[leader], keys[leader] = following, following[key].to_numpy()
        yield from _in_order(join(ready), key, piece_bytes)
