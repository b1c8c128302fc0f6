"""Locks on files. They end with the process, however that ends."""

import errno
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path


@contextmanager
def locked(path: Path, *, wait: bool = True) -> Iterator[None]:
    """Without `wait`, raises `TimeoutError` if another process has it."""
    from filelock import FileLock

    # As a singleton it lets one process, such as a program on Snakemake's API, run the workflow again.
    lock = FileLock(path.absolute(), blocking=wait, is_singleton=True, thread_local=False, fallback_to_soft=False)
    with ExitStack() as held:
        try:
            held.enter_context(lock)
        except OSError as error:  # Some cluster file systems have no locks.
            if error.errno not in (errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP):
                raise
        yield
