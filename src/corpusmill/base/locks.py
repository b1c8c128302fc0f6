"""Locks on files. They end with the process, however that ends.

Some cluster file systems have no locks. There, they hold only among the threads of a process.
"""

import errno
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

#: Lustre's, NFS's, that of others, and Cray DVS's, which has no name.
_NO_LOCKS = (errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP, 524)
_THREAD_LOCKS: dict[Path, threading.Lock] = {}


@contextmanager
def locked(path: Path, *, wait: bool = True) -> Iterator[bool]:
    """Keeps other processes out, and says whether it can. Without `wait`, raises `TimeoutError` if one has it."""
    from filelock import FileLock

    # As a singleton it lets one process, such as a program on Snakemake's API, run the workflow again.
    lock = FileLock(path.absolute(), is_singleton=True, thread_local=False, fallback_to_soft=False)
    with ExitStack() as held:
        has_locks = True
        try:
            held.enter_context(lock.acquire(blocking=wait))
        except OSError as error:
            if error.errno not in _NO_LOCKS:
                raise
            has_locks = False
        yield has_locks


@contextmanager
def locked_for_thread(path: Path, *, wait: bool = True) -> Iterator[None]:
    """Keeps the other threads of this process out as well."""
    own = _THREAD_LOCKS.setdefault(path.absolute(), threading.Lock())
    if not own.acquire(blocking=wait):
        raise TimeoutError(path)
    try:
        with locked(path, wait=wait):
            yield
    finally:
        own.release()
