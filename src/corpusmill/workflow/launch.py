"""The program that every job's command names. It runs the job, or has a fork with the imports do so (see `forks`).

Every job pays for what this file imports at its top, so those are modules that are built into Python.
"""

import _signal
import _socket
import gc
import marshal
import os
import sys

#: Names the socket at which the run takes jobs.
FORKS_VARIABLE = "CORPUSMILL_FORKS"
#: In place of a job's arguments, it makes this the process that jobs are forked from.
AS_PARENT = "--as-parent"
STARTED, SUCCEEDED = b"started", b"succeeded"


def _open_descriptors() -> list[int]:
    """The standard three, and those that the job's command has added."""
    listed = map(int, os.listdir("/proc/self/fd"))  # noqa: PTH208
    return [number for number in listed if os.path.exists(f"/proc/self/fd/{number}")]  # noqa: PTH110


def _run_in_fork(address: str) -> None:
    """Exit as the job does. Returns if no fork has started it."""
    try:
        descriptors = _open_descriptors()
        request = marshal.dumps([sys.executable, os.getcwd(), dict(os.environ), sys.argv, descriptors])  # noqa: PTH109
        rights = b"".join(number.to_bytes(4, sys.byteorder) for number in descriptors)
        connection = _socket.socket(_socket.AF_UNIX, _socket.SOCK_SEQPACKET)
        connection.connect(address)
        connection.sendmsg([request], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, rights)])
        if connection.recv(len(STARTED)) != STARTED:
            return
    except OSError:
        return
    _signal.signal(_signal.SIGINT, _signal.SIG_IGN)  # Ctrl-C reaches the fork too, which needs time to say so.
    has_succeeded = connection.recv(len(SUCCEEDED)) == SUCCEEDED
    connection.recv(1)  # The fork has ended.
    os._exit(0 if has_succeeded else 1)


def _import_this_copy() -> None:
    """Import this copy of corpusmill, also in a conda environment that holds only its dependencies.

    Putting the package's folder on the path would also bring in the libraries that are installed beside it.
    """
    from importlib.machinery import PathFinder
    from importlib.util import module_from_spec
    from pathlib import Path

    spec = PathFinder.find_spec("corpusmill", [str(Path(__file__).parents[2])])
    assert spec and spec.loader
    package = sys.modules["corpusmill"] = module_from_spec(spec)
    spec.loader.exec_module(package)


if __name__ == "__main__":
    # Imports leave no garbage, and the search for it costs a tenth of a small job. `script.run` turns it on again.
    gc.disable()
    is_parent = sys.argv[1:] == [AS_PARENT]
    if FORKS_VARIABLE in os.environ and not is_parent:
        _run_in_fork(os.environ[FORKS_VARIABLE])
    _import_this_copy()
    from corpusmill.workflow.script import run

    if is_parent:
        from corpusmill.workflow.forks import become_job

        run(become_job())
    else:
        run(lambda: None)
