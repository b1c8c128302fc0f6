"""A config together with what its jobs have recorded so far."""

import copy
from collections.abc import Callable, Hashable
from pathlib import Path
from typing import Any, TypeVar, cast

from corpusmill.base.paths import JobId, Paths
from corpusmill.config import Config
from corpusmill.corpus.shards import split_of
from corpusmill.jobs.ledger import Ledger

T = TypeVar("T")


class Project:
    def __init__(self, config: Config) -> None:
        self.config = config
        self.paths = Paths(Path(config.output_dir).expanduser())
        #: Called before a checkpoint's ledger is read. The workflow raises here while that job has yet to run.
        self.wait_for: Callable[[JobId], object] = lambda job: None
        self._remembered: dict[Hashable, Any] = {}

    def with_checkpoints(self, wait_for: Callable[[JobId], object]) -> "Project":
        """The same project, with another way to wait for a checkpoint."""
        other = copy.copy(self)
        other.wait_for = wait_for
        return other

    def remember(self, key: Hashable, compute: Callable[[], T]) -> T:
        """Compute once per process what many jobs' declarations share, such as a listing of files."""
        if key not in self._remembered:
            self._remembered[key] = compute()
        return cast(T, self._remembered[key])

    def ledger(self, stage: str, *names: str) -> Ledger:
        """A finished job's ledger, to read only. Raises `FileNotFoundError` for any other job."""
        path = self.paths.ledger(JobId(stage, names))
        stat = path.stat()
        return self.remember((path, stat.st_mtime_ns, stat.st_ino), lambda: Ledger.read(path))

    def parts(self, source: str) -> dict[str, int]:
        """A source's parts in reading order, each with its estimated bytes when uncompressed."""
        self.wait_for(JobId("plan", (source,)))
        return cast(dict[str, int], self.ledger("plan", source).notes["parts"])

    def shards(self, split: str | None = None) -> dict[str, dict[str, int]]:
        """Shards by name (`train_00000`), each with `documents`, `bytes` of text and its `largest` document's."""
        self.wait_for(JobId("layout"))
        shards: dict[str, dict[str, int]] = self.ledger("layout").notes["shards"]
        return shards if split is None else {name: size for name, size in shards.items() if split_of(name) == split}
