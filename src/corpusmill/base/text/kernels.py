"""Arrow's compute functions by name. `pyarrow.compute` writes 300 wrappers on import, a tenth of a small job."""

from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow._compute import MatchSubstringOptions, call_function


def compute(function: str, *arguments: Any, pattern: str | None = None) -> Any:
    arrays = [pa.array(it) if isinstance(it, np.ndarray) else it for it in arguments]
    return call_function(function, arrays, None if pattern is None else MatchSubstringOptions(pattern))
