"""Reading a little from all over a text."""

import numpy as np

from corpusmill.base.text import arrays
from corpusmill.base.text.numbers import Bytes, Ints


def spread_over(data: Bytes, starts: Ints, sizes: Ints, windows: int, window_bytes: int) -> list[str]:
    """For each of some texts in `data`, so many windows of it in a row. A text that fits into them comes whole."""
    groups = arrays.offsets_of(np.minimum(-(-sizes // window_bytes), windows))
    text, rank = arrays.owners(groups), arrays.ranks(groups)
    unread = np.maximum(sizes - windows * window_bytes, 0)[text]
    begins = starts[text] + rank * window_bytes + unread * (2 * rank + 1) // (2 * windows)
    ends = np.minimum(begins + window_bytes, (starts + sizes)[text])
    taken, bounds = arrays.flat(arrays.ranges_of(data, begins, ends))
    return list(arrays.strings(taken, bounds[groups]).to_pylist())
