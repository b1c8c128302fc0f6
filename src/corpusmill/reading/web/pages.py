"""A page's main text, found by a process of its own that a hostile page can end without harm."""

import fcntl
import pickle
import re
import signal
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, NamedTuple, cast

from corpusmill.base.units import MB
from corpusmill.reading.formats.plain import BINARY
from corpusmill.reading.web.limits import TOO_COMPLEX, TOO_SLOW, WORKER_MB, objection_to

#: CPU time, so that neither a busy machine nor a suspended job changes a verdict. A typical page takes a thousandth.
SECONDS_PER_PAGE = {"resiliparse": 10.0, "trafilatura": 30.0}
#: How the process ends when a page takes it past a limit. Any other end is not the page's doing.
_REASONS = {-signal.SIGPROF: TOO_SLOW} | dict.fromkeys((-signal.SIGABRT, -signal.SIGSEGV, -signal.SIGBUS), TOO_COMPLEX)
_NO_TEXT = "no_main_text"
_TAG = re.compile(rb"<\0?[a-zA-Z!]")


class Page(NamedTuple):
    text: bytes = b""
    title: str = ""
    dropped: str = ""


class Html(NamedTuple):
    data: bytes
    charset: str


def reason_not_to_parse(html: bytes) -> str:
    if not html or html.isspace():
        return _NO_TEXT
    return "not_html" if BINARY.match(html) or not _TAG.search(html) else objection_to(html)


class PageExtractor:
    def __init__(self, library: str) -> None:
        self._library = library
        self._worker: subprocess.Popen[bytes] | None = None

    def extract(self, pages: Sequence[Html]) -> list[Page]:
        found: list[Page] = []
        while len(found) < len(pages):
            found += self._up_to_a_failure(pages[len(found) :])
            if found[-1].dropped == TOO_COMPLEX:
                # The memory that other pages left taken must not decide.
                found[-1:] = self._up_to_a_failure([pages[len(found) - 1]])
        return found

    def _up_to_a_failure(self, pages: Sequence[Html]) -> Iterator[Page]:
        worker = self._worker or self._start()
        assert worker.stdin and worker.stdout
        try:
            pickle.dump(list(map(tuple, pages)), worker.stdin)
            worker.stdin.flush()
            for _ in pages:
                text, title = pickle.load(worker.stdout)
                yield Page(text, title, "" if text else _NO_TEXT)
        except (EOFError, BrokenPipeError, pickle.UnpicklingError):
            self.close()
            if worker.returncode not in _REASONS:
                raise RuntimeError(f"{self._library} ended with status {worker.returncode}") from None
            yield Page(dropped=_REASONS[worker.returncode])

    def _start(self) -> "subprocess.Popen[bytes]":
        limits = map(str, (SECONDS_PER_PAGE[self._library], WORKER_MB * MB))
        command = [sys.executable, "-P", str(Path(__file__).with_name("worker.py")), self._library, *limits]
        self._worker = worker = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        # A wide pipe spares the two processes many turns. Only Linux can widen one.
        with suppress(AttributeError, OSError):
            fcntl.fcntl(cast(IO[bytes], worker.stdin), fcntl.F_SETPIPE_SZ, 1 << 20)
        # A crash before this greeting must not be blamed on every page in turn.
        if not worker.stdout or not worker.stdout.read(1):
            self.close()
            raise RuntimeError(f"{self._library} did not start, and ended with status {worker.returncode}")
        return worker

    def close(self) -> None:
        worker, self._worker = self._worker, None
        if worker:
            with suppress(BrokenPipeError), worker:
                pass
