"""Politeness towards each host. Its state is in files, so that it holds across the download jobs of a run."""

import threading
import time
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import quote

from filelock import FileLock, Timeout

from corpusmill.config.download import Network
from corpusmill.download.remote import Failure

GUTENBERG_SITE = ("www.gutenberg.org", "gutenberg.org")
#: Published limits, which no setting raises: connections, and seconds between requests.
POLICIES = {"dumps.wikimedia.org": (3, 0)} | dict.fromkeys(GUTENBERG_SITE, (1, 2))
#: After this many files in a row without any answer, a host counts as down for the rest of the job.
_DOWN_AFTER = 10
_POLL_SECONDS = 0.05


class NotTried(Failure):
    """The host is down, or wants to be left alone for longer than we wait."""


class Host:
    def __init__(self, name: str, folder: Path, network: Network, stop: threading.Event) -> None:
        allowed, self._gap_seconds = POLICIES.get(name, (network.connections, 0))
        connections = min(allowed, network.connections)
        self._name, self._max_wait, self._stop = name, network.max_wait_seconds, stop
        stem = quote(name, safe="")[:200]
        self._slots = [folder / f"{stem}.{slot}.lock" for slot in range(connections)]
        self._pause_file = folder / f"{stem}.pause"
        self._pause_lock = FileLock(folder / f"{stem}.pause.lock")
        # The threads of one job queue here, and poll the lock files only against other jobs.
        self._queue = threading.Semaphore(connections)
        self.unanswered = 0

    @contextmanager
    def turn(self) -> Iterator[None]:
        """Wait for a free connection, and for the end of a pause that the host asked for."""
        with self._queue, self._slot():
            self.sleep(0)  # The job may have been stopped while this thread queued.
            if self.unanswered >= _DOWN_AFTER:
                raise NotTried(f"not tried, as {self._name} gave no answer for {_DOWN_AFTER} files in a row")
            while (wait := self._paused_until() - time.time()) > 0:
                if wait > self._max_wait:
                    raise NotTried(f"{self._name} asked for a pause of {wait:.0f} s, over `network.max_wait_seconds`")
                self.sleep(wait)
            try:
                yield
            except Failure as failure:
                if failure.wait_seconds:
                    self._pause(failure.wait_seconds)
                raise
            finally:
                self._stop.wait(self._gap_seconds)

    def sleep(self, seconds: float) -> None:
        if self._stop.wait(seconds):
            raise CancelledError

    @contextmanager
    def _slot(self) -> Iterator[None]:
        while True:
            for path in self._slots:
                try:
                    held = FileLock(path).acquire(blocking=False)
                except Timeout:
                    continue
                with held:
                    yield
                return
            self.sleep(_POLL_SECONDS)

    def _pause(self, seconds: float) -> None:
        with self._pause_lock:
            partial = self._pause_file.with_suffix(".partial")
            partial.write_text(str(max(self._paused_until(), time.time() + seconds)))
            partial.replace(self._pause_file)

    def _paused_until(self) -> float:
        with suppress(FileNotFoundError, ValueError):
            return float(self._pause_file.read_text())
        return 0
