"""Fetching one file over as many tries as it takes."""

from collections.abc import Callable
from contextlib import AbstractContextManager

from corpusmill.download.cache import Entry, Payload
from corpusmill.download.checks import Digests, is_web_page
from corpusmill.download.remote import Body, Dead, Failure, Remote, Stale

#: Opens the file at an offset, given the version that the earlier bytes came from.
Opener = Callable[[int, str | None], AbstractContextManager[Body]]
_WEB_PAGE = "an HTML page in place of the file"


class Transfer:
    def __init__(
        self,
        remote: Remote,
        entry: Entry,
        opener: Opener,
        on_bytes: Callable[[int, int], None],
        *,
        is_page: bool = False,
    ) -> None:
        """Prepare it. `on_bytes` gets the size of each chunk and the bytes that the file has so far."""
        self._is_page = is_page
        self._remote, self._entry, self._open, self._on_bytes = remote, entry, opener, on_bytes
        self._digests: Digests | None = None
        self._mismatches = 0

    def resumable_bytes(self) -> int:
        """The bytes to go on from. Without a version or a checksum none, since the file may have changed."""
        return self._entry.fetched_bytes if self._entry.note.get("version") or self._remote.checksum else 0

    def attempt(self) -> Payload:
        try:
            body, digests = self._receive()
        except Stale:
            self._entry.discard()
            body, digests = self._receive()
        remote = self._remote
        if remote.checksum and digests.as_published:
            return self._entry.finish(digests.sha256, remote.checksum.algorithm)
        if not self._is_page and is_web_page(self._entry.partial, body):
            self._entry.discard()
            # Where the file is known to exist, the page is a passing fault.
            raise Failure(_WEB_PAGE) if remote.checksum or remote.size else Dead(_WEB_PAGE)
        size = remote.size if body.size is None else body.size
        if size is not None and digests.size < size:
            raise Failure(f"only {digests.size:,} of {size:,} bytes arrived")
        if remote.size not in (None, digests.size):
            raise self._mismatch(f"{digests.size:,} bytes in place of the published {remote.size:,}")
        if remote.checksum:
            raise self._mismatch(f"the published {remote.checksum.algorithm} checksum does not match")
        if not digests.size and remote.size is None:
            raise Dead("an empty file")
        return self._entry.finish(digests.sha256, "length" if body.delimited or remote.size else "nothing")

    def _receive(self) -> tuple[Body, Digests]:
        entry = self._entry
        # Asking for the last byte again keeps the range valid when a kill came just after the transfer.
        start = max(0, self.resumable_bytes() - 1)
        # Reading 20 GB back takes a while, so it is done before the server is kept waiting, and once only.
        if start and (self._digests is None or self._digests.size != start + 1):
            self._digests = Digests(self._remote, entry.partial)
        with self._open(start, entry.note.get("version")) as body:
            if body.start and self._digests:
                if entry.note.get("expected_size") not in (None, body.size):
                    raise Stale("the file changed on the server")
                repeated = 1
            else:
                entry.begin(body.version, body.size)
                self._digests, repeated = Digests(self._remote, entry.partial), 0
            with entry.partial.open("ab") as file:
                for received in body.chunks:
                    chunk, repeated = received[repeated:], 0
                    file.write(chunk)
                    file.flush()
                    self._digests.update(chunk)
                    self._on_bytes(len(chunk), self._digests.size)
        return body, self._digests

    def _mismatch(self, reason: str) -> Failure:
        """The failure for wrong bytes. They get one more try, after which the server's copy counts as bad."""
        self._entry.discard()
        self._mismatches += 1
        return Dead(reason) if self._mismatches > 1 else Failure(reason)
