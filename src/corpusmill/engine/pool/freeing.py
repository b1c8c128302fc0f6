"""What `tidy` may free of a pool: the entries that no folder links to, once its own has let go of them."""

from collections import Counter
from collections.abc import Collection
from pathlib import Path

from corpusmill.engine.paths import Paths
from corpusmill.engine.pool.store import discard
from corpusmill.engine.pool.users import User, linked_entries, linked_pool, other_users


class PoolShare:
    """A folder's share of its pool, taken while it has its links. Without a pool, every link's target stays.

    The folder lets go of its entries of the stages in `going`, and keeps those in `held`.
    """

    def __init__(self, paths: Paths, going: Collection[str], held: Collection[str]) -> None:
        self._pool = pool = linked_pool(paths)
        self._paths, self._stages = paths, [*going, *held]
        self.others = other_users(pool, paths) if pool else []
        self._linked: set[Path] = set()
        #: Each entry that may go, with its stage.
        self._free: dict[Path, str] = {}
        if pool and pool.is_writable:
            self._linked = linked_entries(pool, paths)
            spare = {entry for stage in going for entry in pool.entries_of_stage(stage)}
            spare |= {entry for stage in held for entry in pool.entries_of_stage(stage)} - self._linked
            self._free = {entry: pool.stage_of(entry) for entry in _unused(spare, self.others)}

    def stays(self, file: Path) -> bool:
        """Whether a work file is only a link, whose target outlives it."""
        return file.is_symlink() and file.resolve().parent not in self._free

    def unlinked_bytes(self) -> Counter[str]:
        """What earlier configs, earlier inputs and deleted folders have left, by stage."""
        sizes = Counter[str]()
        for entry in self._free.keys() - self._linked:
            sizes[self._free[entry]] += sum(file.stat().st_size for file in entry.iterdir())
        return sizes

    def release(self) -> None:
        if self._pool and self._pool.is_writable:
            for stage in self._stages:
                self._pool.discard_unfinished(stage)
            with self._pool.steady():
                # Another run may have started meanwhile.
                for entry in _unused(set(self._free), other_users(self._pool, self._paths)):
                    discard(entry)


def _unused(entries: set[Path], users: list[User]) -> set[Path]:
    return entries.difference(*(entries if user.entries is None else user.entries for user in users))
