"""How fast a host may be asked. It is kept in files, so that it holds across the download jobs of a folder."""

import os
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import islice
from pathlib import Path
from urllib.parse import quote

import msgspec

from corpusmill.base.locks import locked_for_thread

#: A host that was busy gets a connection back after each such time in which it was not.
RECOVERY_SECONDS = 300


class _Limits(msgspec.Struct):
    paused_until: float = 0
    #: As it was lowered, and when.
    connections: int = 0
    lowered: float = 0


class Pace:
    def __init__(self, host: str, folder: Path, connections: int) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        stem = quote(host, safe="")[:200]
        self._slots = [folder / f"{stem}.{slot}.lock" for slot in range(connections)]
        self._file, self._lock = folder / f"{stem}.limits", folder / f"{stem}.limits.lock"
        self._headway = folder / f"{stem}.headway"

    def take_slot(self, held: ExitStack) -> bool:
        """Whether a connection was free. It is taken until `held` closes."""
        with locked_for_thread(self._lock):
            allowed = self._connections(self._read())
            left_unused = len(self._slots) - allowed
            free = list(islice(filter(_is_free, self._slots), left_unused + 1))
            if len(free) <= left_unused:
                return False
            held.enter_context(locked_for_thread(free[0]))
            return True

    def seconds_of_pause(self) -> float:
        return self._read().paused_until - time.time()

    def pause(self, seconds: float) -> None:
        with self._changing() as limits:
            limits.paused_until = max(limits.paused_until, time.time() + seconds)

    def give_up_a_connection(self) -> None:
        with self._changing() as limits:
            limits.connections, limits.lowered = max(1, self._connections(limits) - 1), time.time()

    def note_headway(self) -> None:
        self._headway.touch()

    def last_headway(self) -> int:
        """A number that changes when any transfer from the host has got on."""
        return self._headway.stat().st_mtime_ns if self._headway.exists() else 0

    def _connections(self, limits: _Limits) -> int:
        regained = int(max(0, time.time() - limits.lowered) // RECOVERY_SECONDS)
        return min(len(self._slots), limits.connections + regained)

    def _read(self) -> _Limits:
        try:
            return msgspec.json.decode(self._file.read_bytes(), type=_Limits)
        except (FileNotFoundError, msgspec.DecodeError):
            return _Limits()

    @contextmanager
    def _changing(self) -> Iterator[_Limits]:
        with locked_for_thread(self._lock):
            yield (limits := self._read())
            partial = self._file.with_suffix(f".{os.getpid()}")
            partial.write_bytes(msgspec.json.encode(limits))
            partial.replace(self._file)


def _is_free(slot: Path) -> bool:
    with suppress(TimeoutError), locked_for_thread(slot, wait=False):
        return True
    return False
