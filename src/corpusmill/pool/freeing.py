"""What `tidy` may free of a pool: the entries that its folder made or uses, and that no other folder uses."""

from collections.abc import Collection
from pathlib import Path

from corpusmill.pool.store import Pool, discard
from corpusmill.pool.users import User, linked_entries, other_users


class PoolShare:
    """To be made while the folder still has its links. Without a pool, nothing is shared."""

    def __init__(self, pool: Pool | None, stages: Collection[str]) -> None:
        self._pool = pool
        self.others = other_users(pool) if pool else []
        self._linked = linked_entries(pool, pool.user) if pool else set()
        made = {entry for stage in stages for entry in pool.made_here(stage)} if pool else set()
        self._own = {entry for entry in self._linked | made if _stage_of(entry) in stages}

    def _is_free(self, entry: Path, others: list[User]) -> bool:
        is_used = any(user.entries is None or entry in user.entries for user in others)
        return bool(self._pool and self._pool.is_writable and entry in self._own and not is_used)

    def stays(self, file: Path) -> bool:
        """Whether a work file is only a link, whose target outlives it."""
        return file.is_symlink() and not self._is_free(file.resolve().parent, self.others)

    def superseded_bytes(self, stage: str) -> int:
        """Of what the folder made under earlier configs."""
        entries = (entry for entry in self._own - self._linked if _stage_of(entry) == stage)
        return sum(file.stat().st_size for it in entries if self._is_free(it, self.others) for file in it.iterdir())

    def release(self) -> None:
        if self._pool:
            with self._pool.steady():
                others = other_users(self._pool)  # A run may have started meanwhile.
                for entry in self._own:
                    if self._is_free(entry, others):
                        discard(entry)


def _stage_of(entry: Path) -> str:
    return entry.parents[1].name
