"""The file that MDS and litdata share: a count, the samples' offsets, MDS's settings, and then the samples."""

from itertools import pairwise
from pathlib import Path

import numpy as np
import orjson

from corpusmill.base.text.numbers import offsets_of
from corpusmill.corpus.mix import split_of
from corpusmill.engine.running import RunningJob
from corpusmill.outputs.common.chunk_stages import CHUNKED, Chunk
from corpusmill.outputs.common.damage import damaged, expect
from corpusmill.outputs.common.plain_tokens import Numbers

#: Before an array of no fixed shape, MDS has its size in bytes, a code for its shape's form, and that shape.
ARRAY_HEAD = np.dtype([("bytes", "<u4"), ("form", "u1"), ("length", "<u4")])


def write_chunk(
    job: RunningJob, number: int, sizes: Numbers, samples: memoryview, tokens: int, settings: bytes = b""
) -> Chunk:
    """Write one of the job's files, whose samples have these sizes in bytes."""
    path = job.file("chunk", split=split_of(job.shard), number=f"{number:05}")
    offsets = 4 * (len(sizes) + 2) + len(settings) + offsets_of(sizes)
    with job.in_place_of(path).open("wb") as file:
        file.writelines([np.append(len(sizes), offsets).astype("<u4").data, settings, samples])
    return Chunk(path.name, int(offsets[-1]), len(sizes), tokens)


def holds_chunk(path: Path) -> bool:
    return path.parent.parent.name in CHUNKED and path.suffix in (".bin", ".mds") and path.is_file()


def chunks_beside(path: Path) -> list[Path]:
    """All chunks of a chunk's shard, in order."""
    return sorted(path.parent.glob(f"{path.stem.rpartition('_')[0]}_{'[0-9]' * 5}{path.suffix}"))


def read_chunk(path: Path) -> tuple[Numbers, Numbers]:
    """The ids of all samples, and the length of each."""
    try:
        data = np.memmap(path, mode="r").data
        count = int.from_bytes(data[:4], "little")
        offsets = np.frombuffer(data, "<u4", count + 1, 4).astype(np.int64)
        expect(offsets[-1] == len(data), path, "its size is not that of its samples")
        settings = data[4 * (count + 2) : offsets[0]]
        _, name, *shape = orjson.loads(settings)["column_encodings"][0].split(":") if settings else ("", "int32", "")
        head, dtype = 0 if shape else ARRAY_HEAD.itemsize, np.dtype(name)
        arrays = (data[start + head : end] for start, end in pairwise(offsets.tolist()))
        ids = np.frombuffer(b"".join(arrays) if head else data[offsets[0] :], dtype)
    except ValueError as error:
        raise damaged(path, error) from None
    return ids, (np.diff(offsets) - head) // dtype.itemsize
