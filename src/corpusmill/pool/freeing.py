"""What `tidy` may free of a pool: the entries that its folder made or uses, and that no other folder uses."""

from collections.abc import Collection
from pathlib import Path

from corpusmill.pool.store import Pool, discard
from corpusmill.pool.users import User, linked_entries, other_users


class PoolShare:
    """To be made while the folder still has its links. Without a pool, every link's target stays."""

    def __init__(self, pool: Pool | None, stages: Collection[str]) -> None:
        self._pool = pool
        self.others = other_users(pool) if pool else []
        self._linked: set[Path] = set()
        #: Each entry that may go, with its stage.
        self._free: dict[Path, str] = {}
        if pool and pool.is_writable:
            self._linked = linked_entries(pool, pool.user)
            own = self._linked.union(*map(pool.made_here, stages))
            unused = _unused(own, self.others)
            self._free = {entry: pool.stage_of(entry) for entry in unused if pool.stage_of(entry) in stages}

    def stays(self, file: Path) -> bool:
        """Whether a work file is only a link, whose target outlives it."""
        return file.is_symlink() and file.resolve().parent not in self._free

    def superseded_bytes(self, stage: str) -> int:
        """Of what the folder made under earlier configs."""
        entries = (entry for entry, its_stage in self._free.items() if its_stage == stage and entry not in self._linked)
        return sum(file.stat().st_size for entry in entries for file in entry.iterdir())

    def release(self) -> None:
        if self._pool and self._free:
            with self._pool.steady():
                # Another run may have started meanwhile.
                for entry in _unused(set(self._free), other_users(self._pool)):
                    discard(entry)


def _unused(entries: set[Path], users: list[User]) -> set[Path]:
    return entries.difference(*(entries if user.entries is None else user.entries for user in users))
