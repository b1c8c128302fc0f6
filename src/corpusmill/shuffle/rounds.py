"""How finely the shuffle cuts the corpus, so that a shard can be read in order without another copy of it."""

import math

from corpusmill.base.units import MB

#: Past this many slices, shards get fewer rounds, and then documents travel through buckets of shards.
MAX_SLICES = 2_000_000
#: A reader holds one round of a shard. It sorts a round that passes `SORTING_BYTES` on disk.
ROUND_BYTES = 6 * MB
SORTING_BYTES = 24 * MB
#: The buffer that slices are counted by.
_USUAL_BUFFER = 64 * MB
#: A buffer need be no larger than gives slices of this size. A smaller one is faster.
_SLICE_BYTES = 150_000
_LEAST_BUFFER = 8 * MB


def bucket_width(text_bytes: int, shards: int) -> int:
    return math.isqrt(shards) if text_bytes // _USUAL_BUFFER * shards > MAX_SLICES else 1


def round_count(stored_bytes: int, shards: int, width: int) -> int:
    """For each shard. `stored_bytes` are those of all documents, with their other fields."""
    buffers = math.ceil(stored_bytes / _USUAL_BUFFER * (width / shards if width > 1 else 1))
    return max(1, min(math.ceil(stored_bytes / shards / ROUND_BYTES), MAX_SLICES // (buffers * shards)))


def useful_buffer(slices: int) -> int:
    """For a job whose buffer is cut into so many."""
    return max(_LEAST_BUFFER, slices * _SLICE_BYTES)
