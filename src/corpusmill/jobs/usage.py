"""What this process has cost."""

import os
import resource
import time
from pathlib import Path

from corpusmill.base.units import MB
from corpusmill.jobs.ledger import Usage

#: A child that does less, such as the `uname` that h5py calls, would only count its parent's memory again.
_IDLE_CHILD_SECONDS = 0.05


def enter_costs(usage: Usage, started: float) -> None:
    usage.finished = round(time.time(), 2)
    usage.seconds = round(time.time() - started, 2)
    usage.cpu_seconds = round(sum(os.times()[:4]), 2)
    usage.peak_mb = round(_peak_bytes() / MB)


def _peak_bytes() -> int:
    try:
        status = Path("/proc/self/status").read_text()
    except OSError:
        return sum(resource.getrusage(who).ru_maxrss for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    # On Linux, ru_maxrss of a process starts at its parent's size.
    own = int(status.partition("VmHWM:")[2].split()[0])
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    did_work = children.ru_utime + children.ru_stime > _IDLE_CHILD_SECONDS
    return (own + (children.ru_maxrss if did_work else 0)) * 1024
