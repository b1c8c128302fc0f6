"""How finely the shuffle cuts the corpus, so that a shard can be read in order without another copy of it."""

import math

from corpusmill.base.units import MB

#: Past this many slices, one for each shard in each 64 MB of text, documents travel through buckets of shards.
MAX_SLICES = 2_000_000
#: A reader holds one round of a shard. It sorts a round that passes `SORTING_BYTES` on disk, best at the third size.
ROUND_BYTES, SORTING_BYTES, _ROUND_ON_DISK = 6 * MB, 24 * MB, 1000 * MB
#: Rounds never make slices smaller than the first. A buffer is no larger than gives the second, since that is faster.
_LEAST_SLICE, _GOOD_SLICE = 48_000, 150_000
#: A reader holds the table of a shard's slices.
_SLICES_OF_A_SHARD = 100_000
_LEAST_BUFFER = 8 * MB


def bucket_width(text_bytes: int, shards: int) -> int:
    return math.isqrt(shards) if text_bytes // (64 * MB) * shards > MAX_SLICES else 1


def round_count(shard_bytes: float, shards: int, buffer_bytes: float) -> int:
    """The rounds for a job whose buffer is cut up among so many shards."""
    least_slice = max(_LEAST_SLICE, shard_bytes / _SLICES_OF_A_SHARD)
    affordable = max(1, int(buffer_bytes / shards / least_slice))
    fits_memory = shard_bytes / affordable < 0.8 * SORTING_BYTES
    return min(affordable, math.ceil(shard_bytes / (ROUND_BYTES if fits_memory else _ROUND_ON_DISK))) or 1


def useful_buffer(slices: int, shard_bytes: int) -> int:
    """The largest buffer that helps a job which cuts it into so many slices."""
    return max(_LEAST_BUFFER, slices * max(_GOOD_SLICE, shard_bytes // _SLICES_OF_A_SHARD))
