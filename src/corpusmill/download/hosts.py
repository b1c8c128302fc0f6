"""Politeness towards each host: taking turns, backing off, and giving up."""

import random
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager
from itertools import count
from pathlib import Path
from typing import TypeVar

from corpusmill.base.addresses import shown
from corpusmill.download.pacing import Pace
from corpusmill.download.remote import Dead, Failure, Unreachable
from corpusmill.download.settings import Network

T = TypeVar("T")
WIKIMEDIA_DUMPS = "dumps.wikimedia.org"
GUTENBERG_SITE = ("www.gutenberg.org", "gutenberg.org")
#: Published limits, which no setting raises: connections, and seconds between requests.
POLICIES = {WIKIMEDIA_DUMPS: (3, 0)} | dict.fromkeys(GUTENBERG_SITE, (1, 2))
#: After this many files in a row that it refused or did not answer, a host is left alone for the rest of the job.
_GIVEN_UP_AFTER = 10
_FORBIDDEN, _BUSY = 403, (429, 503)
_LONGEST_BACKOFF_SECONDS = 60
_POLL_SECONDS = 0.05
_HEADWAY_SECONDS = 0.1


class NotTried(Failure):
    """The failure where a host is down, refuses us, or wants to be left alone for longer than we wait."""


class Host:
    def __init__(self, name: str, folder: Path, network: Network, stop: threading.Event) -> None:
        allowed, self._gap_seconds = POLICIES.get(name, (network.connections, 0))
        connections = min(allowed, network.connections)
        self._name, self._network, self._stop = name, network, stop
        self._pace = Pace(name, folder, connections)
        # The threads of one job queue here, and poll the lock files only against other jobs.
        self._queue = threading.Semaphore(connections)
        self._slowing = threading.Lock()
        self._headway_noted = 0.0
        #: The pauses since the host last sent anything, and its headway as of then.
        self._pauses = self._headway_at_pause = 0
        self._refusals: list[Failure] = []
        self.has_forbidden = False

    def persist(self, url: str, attempt: Callable[[], T], headway: Callable[[], int]) -> T:
        """Call `attempt` in turn until it succeeds or the retries are spent. New `headway` renews them."""
        spent, tries, furthest, was_busy = 0, count(), headway(), False
        host_headway = self._pace.last_headway()
        while True:
            try:
                with self._turn(was_busy):
                    result = attempt()
            except NotTried:
                raise
            except Failure as failure:
                is_busy = failure.status in _BUSY
                before, host_headway = host_headway, self._pace.last_headway()
                if headway() > furthest:
                    spent, tries, furthest = 0, count(-1), headway()
                elif not is_busy or host_headway == before:  # A host that serves others has only no room.
                    spent += 1
                if isinstance(failure, Dead) or max(spent, self._pauses * is_busy) > self._network.retries:
                    self._note_failure(failure)
                    raise
                was_busy |= is_busy
                print(f"{shown(url)}: {failure}; trying again", flush=True)
                self._sleep(self._backoff(next(tries)) * random.uniform(1, 1.25))
            else:
                self._refusals.clear()
                self._pace.note_headway()
                return result

    def note_bytes(self) -> None:
        if time.monotonic() - self._headway_noted > _HEADWAY_SECONDS:
            self._headway_noted = time.monotonic()
            self._pace.note_headway()

    def _backoff(self, retry: int) -> float:
        return float(min(_LONGEST_BACKOFF_SECONDS, self._network.backoff_seconds * 2 ** min(retry, 30)))

    def _note_failure(self, failure: Failure) -> None:
        self.has_forbidden |= failure.status == _FORBIDDEN
        if isinstance(failure, Unreachable) or failure.status in (_FORBIDDEN, *_BUSY):
            self._refusals.append(failure)
        else:
            self._refusals.clear()

    @contextmanager
    def _turn(self, was_busy: bool) -> Iterator[None]:
        """Wait for a free connection, and for the end of a pause."""
        with self._queue, ExitStack() as held:
            while not self._pace.take_slot(held):
                self._sleep(_POLL_SECONDS)
            self._wait_until_welcome()
            try:
                yield
            except Failure as failure:
                with self._slowing:  # Refusals that come together make one pause.
                    self._slow_down(failure, was_busy)
                raise
            finally:
                self._stop.wait(self._gap_seconds)

    def _wait_until_welcome(self) -> None:
        self._sleep(0)  # The job may have been stopped while this thread queued.
        if last := self._refusals[_GIVEN_UP_AFTER - 1 :]:
            answer = f"answered HTTP {last[0].status}" if last[0].status else "gave no answer"
            raise NotTried(f"not tried, as {self._name} {answer} for {_GIVEN_UP_AFTER} files in a row")
        while (wait := self._pace.seconds_of_pause()) > 0:
            if wait > self._network.max_wait_seconds:
                raise NotTried(f"{self._name} asked for a pause of {wait:.0f} s, over `network.max_wait_seconds`")
            self._sleep(wait)

    def _slow_down(self, failure: Failure, was_busy: bool) -> None:
        if failure.status in _BUSY:
            if not was_busy:  # Or one file that the server cannot give would throttle all others.
                self._pace.give_up_a_connection()
            if (headway := self._pace.last_headway()) != self._headway_at_pause:
                self._pauses, self._headway_at_pause = 0, headway
            if self._pace.seconds_of_pause() <= 0:
                self._pace.pause(min(self._backoff(self._pauses), self._network.max_wait_seconds))
                self._pauses += 1
        if failure.wait_seconds:
            self._pace.pause(failure.wait_seconds)

    def _sleep(self, seconds: float) -> None:
        if self._stop.wait(seconds):
            raise CancelledError
