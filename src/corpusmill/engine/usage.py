"""What this process has cost."""

import os
import re
import resource
import sys
import time
from contextlib import suppress
from pathlib import Path

from corpusmill.base.units import MB
from corpusmill.engine.ledger import Usage

#: A child that does less, such as the `uname` that h5py calls, would only count its parent's memory again.
_IDLE_CHILD_SECONDS = 0.05
_STATUS = Path("/proc/self/status")
_RUSAGE_BYTES = 1 if sys.platform == "darwin" else 1024


def enter_costs(usage: Usage, started: float) -> None:
    usage.finished = round(time.time(), 2)
    usage.seconds = round(time.time() - started, 2)
    usage.cpu_seconds = round(sum(os.times()[:4]), 2)
    usage.peak_mb = round(_peak_bytes() / MB)


def _peak_bytes() -> int:
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    did_work = children.ru_utime + children.ru_stime > _IDLE_CHILD_SECONDS
    return _own_peak_bytes() + (children.ru_maxrss * _RUSAGE_BYTES if did_work else 0)


def _own_peak_bytes() -> int:
    """This process's peak. `ru_maxrss` starts at the parent's size, so it serves only without `VmHWM`, as in gVisor."""
    with suppress(OSError):
        if found := re.search(r"VmHWM:\s*(\d+)", _STATUS.read_text()):
            return int(found[1]) * 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * _RUSAGE_BYTES
