"""Starting a local run's jobs as forks of a parent that has their imports, which are most of a small job.

`launch.py` sends the run its Python, folder, environment, arguments and open files. The run keeps a parent for each
Python, folder and environment that it is sent, so a fork starts as the job's own process would have.
"""

import fcntl
import gc
import marshal
import os
import socket
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from importlib import import_module
from threading import Thread
from typing import NamedTuple

from corpusmill.workflow.launch import AS_PARENT, FORKS_VARIABLE, STARTED, SUCCEEDED
from corpusmill.workflow.script import launch_command

#: What many jobs import. None of these may start a thread.
_COMMON_MODULES = (
    *("importlib.metadata", "email.parser", "pkgutil", "numpy.ma"),
    *("corpusmill.reading.pieces", "corpusmill.dedup.indexes", "corpusmill.shuffle.shard_files"),
)
#: A job that has more to send starts by itself.
_MOST_BYTES, _MOST_DESCRIPTORS = 1 << 20, 253


class _Parent(NamedTuple):
    process: subprocess.Popen[bytes]
    channel: socket.socket


@contextmanager
def forking_jobs() -> Iterator[None]:
    """Takes the jobs that this process starts. Only Linux can fork safely once libraries are loaded."""
    with ExitStack() as held:
        with suppress(OSError):  # Such as a temporary folder whose name is too long for a socket.
            if sys.platform == "linux":
                held.enter_context(_listening())
        yield


@contextmanager
def _listening() -> Iterator[None]:
    with (
        tempfile.TemporaryDirectory(prefix="corpusmill-") as folder,
        socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as listener,
    ):
        listener.bind(address := f"{folder}/forks")
        listener.listen(socket.SOMAXCONN)
        parents: dict[str, _Parent] = {}
        Thread(target=_pass_jobs_on, args=(listener, parents), daemon=True).start()
        os.environ[FORKS_VARIABLE] = address
        try:
            yield
        finally:
            os.environ.pop(FORKS_VARIABLE, None)
            for parent in list(parents.values()):
                parent.channel.close()
                parent.process.wait()


def _pass_jobs_on(listener: socket.socket, parents: dict[str, _Parent]) -> None:
    with suppress(OSError), listener:
        while True:
            connection, _ = listener.accept()
            with connection, suppress(OSError, EOFError):
                _pass_on(connection, parents)


def _pass_on(connection: socket.socket, parents: dict[str, _Parent]) -> None:
    request, descriptors, *_ = socket.recv_fds(connection, _MOST_BYTES, _MOST_DESCRIPTORS)
    try:
        python, folder, environment, *job = marshal.loads(request)
        kind = repr([python, folder, sorted(environment.items())])
        if kind not in parents or parents[kind].process.poll() is not None:
            parents[kind] = _start_parent(python, folder, environment)
        socket.send_fds(parents[kind].channel, [marshal.dumps(job)], [connection.fileno(), *descriptors])
    finally:
        _close(descriptors)


def _start_parent(python: str, folder: str, environment: dict[str, str]) -> _Parent:
    """It prints nothing. If it fails, the job starts by itself, and so has the error in its log."""
    ours, its = socket.socketpair(socket.AF_UNIX, socket.SOCK_SEQPACKET)
    with its:
        process = subprocess.Popen(
            launch_command(AS_PARENT, python),
            stdin=its.fileno(),
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            cwd=folder,
            env=environment,
        )
    return _Parent(process, ours)


def become_job() -> Callable[[], object]:
    """Be a parent until the run ends. It returns in each fork, with the function that tells of the job's success."""
    for name in _COMMON_MODULES:
        import_module(name)
    gc.freeze()
    channel = socket.socket(fileno=sys.stdin.fileno())
    while True:
        request, descriptors, *_ = socket.recv_fds(channel, _MOST_BYTES, _MOST_DESCRIPTORS + 1)
        _collect_ended(wait=not request)
        if not request:
            os._exit(0)
        if not os.fork():
            channel.detach()
            sys.argv, numbers = marshal.loads(request)
            connection = _take_over(descriptors, numbers)
            connection.send(STARTED)
            return lambda: connection.send(SUCCEEDED)
        _close(descriptors)


def _take_over(descriptors: list[int], numbers: list[int]) -> socket.socket:
    """Give the job's files their numbers, and end with its launcher. Returns the connection to that."""
    connection, *files = (fcntl.fcntl(it, fcntl.F_DUPFD_CLOEXEC, max(numbers) + 1) for it in descriptors)
    _close(descriptors)
    for file, number in zip(files, numbers, strict=True):
        os.dup2(file, number)
    _close(files)
    # The kernel sends SIGIO, which kills, when the other end closes.
    fcntl.fcntl(connection, fcntl.F_SETOWN, os.getpid())
    fcntl.fcntl(connection, fcntl.F_SETFL, os.O_ASYNC)
    return socket.socket(fileno=connection)


def _collect_ended(*, wait: bool) -> None:
    """Collect the forks that have ended, which adds their CPU time to the run's."""
    with suppress(ChildProcessError):
        while os.waitpid(-1, 0 if wait else os.WNOHANG)[0]:
            pass


def _close(descriptors: list[int]) -> None:
    for descriptor in descriptors:
        os.close(descriptor)
