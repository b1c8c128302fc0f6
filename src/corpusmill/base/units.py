"""Sizes and times, and how people read them."""

MB = 1_000_000
#: An interpreter with NumPy and PyArrow at work on small batches.
BASE_MB = 250


def size(count: float) -> str:
    """Bytes, in decimal units."""
    for power, unit in ((12, "TB"), (9, "GB"), (6, "MB"), (3, "kB")):
        if count >= 10**power:
            return f"{count / 10**power:,.1f} {unit}"
    return f"{count:.0f} B"


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:,.1f} h"


def number_of(count: int, one: str, many: str = "") -> str:
    """The count before the words that agree with it, such as `1 file is` and `2 files are`."""
    return f"{count:,} {one if count == 1 else many or f'{one}s'}"
